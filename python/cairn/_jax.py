"""Makes Cairn a platform of JAX. Every use of JAX's private names is in this module."""

import collections
import dataclasses
import itertools
import weakref
from typing import Any

import jax
import jax.extend.backend

from . import _linker, _native

PLATFORM = "cairn"
KNOWN_RELEASES = ("0.10", "0.11", "0.12")
BELOW_CPU = -100  # The priority that leaves JAX's default platform as it is.

# JAX's rules for the CPU call LAPACK and Python, as Cairn wants. These others only work around XLA.
GENERIC_PRIMITIVES = ("conv_general_dilated", "dot_general", "select_and_scatter_add", "threefry2x32")

# The Python callbacks of lowered programs, by the number that a custom call names.
_callbacks: weakref.WeakValueDictionary[int, Any] = weakref.WeakValueDictionary()
_callback_numbers = itertools.count()


def _find_handler(site: _native.CallSite) -> _native.Handler | None:
    target = str(site.target)
    if target in ("xla_ffi_python_cpu_callback", "xla_ffi_partitioned_python_cpu_callback"):
        return _linker.python_handler(site, _callbacks[int(_linker.value_of(site.config)["index"])])
    return None


_LINKER = _linker.make_linker(_find_handler)


class _ModuleForCpu:
    """A module that is being lowered, as JAX's code for callbacks on the CPU is to see it.

    That code numbers a callback by its place in a list that a plugin never gets. Here the number is a key of
    `_callbacks` instead.
    """

    platforms = ("cpu",)

    def __init__(self, module: Any) -> None:
        self._module = module

    def __getattr__(self, name: str) -> Any:
        return getattr(self._module, name)

    def add_host_callback(self, callback: Any) -> None:
        number = next(_callback_numbers)
        _callbacks[number] = callback
        self._module.add_keepalive(callback)
        self.host_callbacks = range(number + 1)


def _enable_callbacks() -> None:
    import jax.interpreters.mlir
    from jax._src import callback

    emit = callback.emit_python_callback

    def emit_python_callback(ctx: Any, *arguments: Any, **options: Any) -> Any:
        if tuple(ctx.module_context.platforms) == (PLATFORM,):
            ctx = dataclasses.replace(ctx, module_context=_ModuleForCpu(ctx.module_context))
        return emit(ctx, *arguments, **options)

    callback.emit_python_callback = jax.interpreters.mlir.emit_python_callback = emit_python_callback


def _adopt_cpu_lowerings() -> None:
    from jax._src.interpreters import mlir

    rules: Any = mlir._platform_specific_lowerings
    generic = {primitive: rule for primitive, rule in mlir._lowerings.items() if primitive.name in GENERIC_PRIMITIVES}
    # A chain also finds the rules of modules that are imported later.
    rules[PLATFORM] = collections.ChainMap(rules[PLATFORM], generic, rules["cpu"])
    mlir._platforms_with_donation.append(PLATFORM)


def _enable_persistent_cache() -> None:
    from jax._src import compilation_cache

    is_used = compilation_cache.is_cache_used

    def is_cache_used(backend: Any) -> bool:
        return is_used(jax.extend.backend.get_backend("cpu") if backend.platform == PLATFORM else backend)

    compilation_cache.is_cache_used = is_cache_used


def _refuse_release() -> Any:
    raise RuntimeError(
        f"this Cairn works with JAX {KNOWN_RELEASES[0]} to {KNOWN_RELEASES[-1]}, not with JAX {jax.__version__}; "
        f"upgrade Cairn, or install 'jax=={KNOWN_RELEASES[-1]}.*'"
    )


def initialize() -> None:
    if ".".join(jax.__version__.split(".")[:2]) not in KNOWN_RELEASES:
        # JAX shows this error only to those who ask for Cairn.
        jax.extend.backend.register_backend_factory(PLATFORM, _refuse_release, priority=BELOW_CPU, fail_quietly=True)
        return
    from jax._src import xla_bridge

    _native.set_jax_linker(_LINKER)
    xla_bridge._nonexperimental_plugins.add(PLATFORM)  # Or JAX would warn on every start, whatever the platform.
    xla_bridge.register_plugin(PLATFORM, priority=BELOW_CPU, library_path=str(_native.LIBRARY_PATH))
    _adopt_cpu_lowerings()
    _enable_callbacks()
    _enable_persistent_cache()

    # Callbacks and DLPack hand over their arrays on the CPU platform.
    platforms = (xla_bridge.config.jax_platforms.value or "").split(",")
    if PLATFORM in platforms and "cpu" not in platforms:
        jax.config.update("jax_platforms", ",".join([*platforms, "cpu"]))
