import jax
import pytest


@pytest.fixture
def on_cairn():
    """Makes Cairn JAX's default device for one test."""
    pytest.importorskip("cairn")
    with jax.default_device(jax.devices("cairn")[0]):
        yield
