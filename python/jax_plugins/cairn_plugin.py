"""JAX imports each module of this namespace package and calls its `initialize`."""

from cairn._jax import initialize

__all__ = ["initialize"]
