"""Makes Cairn a platform of JAX. Every use of JAX's private names is in this module."""

import atexit
import collections
import copy
import ctypes
import dataclasses
import functools
import itertools
import os
import weakref
from collections.abc import Callable
from typing import Any

import jax

from . import _linker, _native

PLATFORM = "cairn"
KNOWN_RELEASES = ("0.9", "0.10", "0.11", "0.12")
BELOW_CPU = -100  # The priority that leaves JAX's default platform as it is.
ABOVE_GPUS = 1000

# JAX's rules for the CPU call LAPACK and Python, as Cairn wants. These others only work around XLA.
GENERIC_PRIMITIVES = ("conv_general_dilated", "dot_general", "select_and_scatter_add", "threefry2x32")

# The Python callbacks of lowered programs, by the number that a custom call names.
_callbacks: weakref.WeakValueDictionary[int, Any] = weakref.WeakValueDictionary()
# They start anywhere, so that a program saved by another process finds no callback rather than a wrong one.
_callback_numbers = itertools.count(int.from_bytes(os.urandom(6)))
# The handlers that were registered for Cairn. Each is a capsule for each stage, or one capsule if it is untyped.
_ffi_targets: dict[str, Any] = {}


def _find_handler(site: _native.CallSite) -> _native.Handler | None:
    from jax._src.lib import xla_client

    target = str(site.target)
    if target in ("xla_ffi_python_cpu_callback", "xla_ffi_partitioned_python_cpu_callback"):
        callback = _callbacks.get(int(_linker.value_of(site.config)["index"]))
        if callback is None:
            raise LookupError("a Python callback does not outlive the compiled program that it was part of")
        return _linker.python_handler(site, callback)
    stages = _ffi_targets.get(target) or xla_client.custom_call_targets("cpu").get(target)
    if not stages:
        return None
    if not isinstance(stages, dict) or [stage for stage in stages if stages[stage]] != ["execute"]:
        raise NotImplementedError("Cairn runs only typed FFI handlers (api_version=1) that have just an execute stage")
    handler = _native.Handler()
    _native.bind_ffi(_native.address_in(stages["execute"]), site, handler)
    return handler


def _register_ffi_target(name: str, function: Any, platform: str, api_version: int = 0, traits: Any = None) -> None:
    _ffi_targets[name] = {"execute": function} if api_version == 1 and not isinstance(function, dict) else function


_LINKER = _linker.make_linker(_find_handler)


def _cpu_device() -> Any:
    return jax.local_devices(backend="cpu")[0]


def _wrap(owner: Any, name: str) -> Callable[[Callable[..., Any]], None]:
    """Replaces a function of JAX with the decorated one, which gets the original as its first argument."""

    def replace(wrapper: Callable[..., Any]) -> None:
        original = getattr(owner, name)
        setattr(owner, name, functools.wraps(original)(lambda *rest, **options: wrapper(original, *rest, **options)))

    return replace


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

    @_wrap(callback, "emit_python_callback")
    def _(emit: Any, ctx: Any, *arguments: Any, **options: Any) -> Any:
        if tuple(ctx.module_context.platforms) == (PLATFORM,):
            ctx = dataclasses.replace(ctx, module_context=_ModuleForCpu(ctx.module_context))
        return emit(ctx, *arguments, **options)

    jax.interpreters.mlir.emit_python_callback = callback.emit_python_callback


def _adopt_cpu_lowerings() -> None:
    from jax._src.interpreters import mlir

    rules: Any = mlir._platform_specific_lowerings
    generic = {primitive: rule for primitive, rule in mlir._lowerings.items() if primitive.name in GENERIC_PRIMITIVES}
    # A chain also finds the rules of modules that are imported later.
    rules[PLATFORM] = collections.ChainMap(rules[PLATFORM], generic, rules["cpu"])
    mlir._platforms_with_donation.append(PLATFORM)


def _branches_for_cairn(branches: Any) -> Any:
    """Each branch is a tuple of platforms, or None for the default one."""
    if any(PLATFORM in (platforms or ()) for platforms in branches):
        return branches
    return tuple((*platforms, PLATFORM) if "cpu" in (platforms or ()) else platforms for platforms in branches)


def _export_for_cairn(exported: Any) -> Any:
    if PLATFORM in exported.platforms:
        return exported
    return dataclasses.replace(exported, platforms=tuple(PLATFORM if p == "cpu" else p for p in exported.platforms))


def _adopt_cpu_programs() -> None:
    """What was exported for the CPU, or written for it in `platform_dependent`, runs on Cairn too."""
    from jax._src.export import _export
    from jax._src.interpreters import mlir
    from jax._src.lax.control_flow import conditionals

    def amend(primitive: Any, parameter: str, change: Callable[[Any], Any]) -> None:
        entry = mlir._lowerings[primitive]

        def rule(ctx: Any, *operands: Any, **parameters: Any) -> Any:
            if parameters.get(parameter) and PLATFORM in ctx.module_context.platforms:
                parameters[parameter] = change(parameters[parameter])
            return entry.rule(ctx, *operands, **parameters)

        mlir._lowerings[primitive] = dataclasses.replace(entry, rule=rule)

    amend(conditionals.platform_index_p, "platforms", _branches_for_cairn)
    amend(conditionals.cond_p, "branches_platforms", _branches_for_cairn)
    amend(_export.call_exported_p, "exported", _export_for_cairn)


def _enable_persistent_cache() -> None:
    from jax._src import compilation_cache

    @_wrap(compilation_cache, "is_cache_used")
    def _(is_used: Any, backend: Any) -> Any:
        return is_used(_cpu_device().client if backend.platform == PLATFORM else backend)


def _enable_analyses() -> None:
    """Cairn makes no HLO, so a compiled function shows the text and the costs of the module that it came from."""
    from jax._src import stages
    from jax._src.interpreters import pxla
    from jax._src.layout import Layout

    def is_ours(lowering: Any) -> bool:
        return isinstance(lowering, pxla.MeshComputation) and lowering.compile_args["backend"].platform == PLATFORM

    @_wrap(pxla.MeshComputation, "cost_analysis")
    def _(analyse: Any, lowering: Any) -> Any:
        if is_ours(lowering):
            lowering = copy.copy(lowering)
            lowering.compile_args = lowering.compile_args | {"backend": _cpu_device().client}
        return analyse(lowering)

    @_wrap(stages.Lowered, "compile")
    def _(compile: Any, lowered: Any, *arguments: Any, **options: Any) -> Any:
        compiled = compile(lowered, *arguments, **options)
        if is_ours(lowered._lowering):
            module = copy.copy(lowered._lowering)
            module._executable = None  # A cycle would delay the freeing of the program.
            compiled._executable.as_text, compiled._executable.cost_analysis = module.as_text, module.cost_analysis
            row_major = [Layout(tuple(range(getattr(aval, "ndim", 0))), ()) for aval in compiled._executable.out_avals]
            compiled._executable._xla_out_layouts = row_major
        return compiled


def _enable_dlpack() -> None:
    """jaxlib speaks DLPack only for its own platforms, so arrays pass through the CPU's, which shares their memory."""
    from jax._src import array, dlpack

    def on_cpu(x: Any) -> Any:
        is_ours = len(x.devices()) == 1 and x.device.platform == PLATFORM
        return jax.device_put(x, _cpu_device()) if is_ours else x

    for method in ("__dlpack__", "__dlpack_device__"):
        _wrap(array.ArrayImpl, method)(lambda original, x, **options: original(on_cpu(x), **options))

    @_wrap(dlpack, "_check_device")
    def _(check: Any, device: Any, source: Any, *rest: Any) -> None:
        check(source if device and device.platform == PLATFORM else device, source, *rest)

    @_wrap(dlpack, "_place_array")
    def _(place: Any, x: Any, device: Any, source: Any, *rest: Any) -> Any:
        if not device and source.platform == "cpu" and jax.default_backend() == PLATFORM:
            device = jax.local_devices()[0]
        return place(x, device, source, *rest)


def _enable_fork() -> None:
    """A forked child lacks the threads of jaxlib's client and of its MLIR, so it compiles with new ones of both.

    To the plugin all clients are the same, so programs and arrays may be mixed between them.
    """
    from jax._src import compiler, xla_bridge
    from jax._src.interpreters import mlir
    from jax._src.lib import xla_client

    def abandon_threads() -> None:
        # Freeing these, even at exit, would wait for their threads.
        ctypes.pythonapi.Py_IncRef(ctypes.py_object((mlir.global_thread_pool, *xla_bridge._backends.values())))
        mlir.global_thread_pool = type(mlir.global_thread_pool)()
        if recent_context := getattr(mlir, "_thread_local_context", None):  # Newer releases reuse one, with its pool.
            recent_context.set_local(None)

    os.register_at_fork(after_in_child=abandon_threads)
    parent = os.getpid()
    client_of = functools.cache(lambda process: xla_client.make_c_api_client(PLATFORM))

    @_wrap(compiler, "compile_or_get_cached")
    def _(compile: Any, backend: Any, *arguments: Any, **options: Any) -> Any:
        if backend.platform != PLATFORM or os.getpid() == parent:
            return compile(backend, *arguments, **options)
        client = client_of(os.getpid())

        def move(value: Any) -> Any:
            if not isinstance(value, xla_client.DeviceList):
                return value
            return xla_client.DeviceList(tuple(client.devices()[device.id] for device in value))

        return compile(client, *map(move, arguments), **options)


def _refuse_release() -> Any:
    raise RuntimeError(
        f"this Cairn works with JAX {KNOWN_RELEASES[0]} to {KNOWN_RELEASES[-1]}, not with JAX {jax.__version__}; "
        f"upgrade Cairn, or install 'jax=={KNOWN_RELEASES[-1]}.*'"
    )


def initialize() -> None:
    if ".".join(jax.__version__.split(".")[:2]) not in KNOWN_RELEASES:
        from jax.extend.backend import register_backend_factory

        # JAX shows this error only to those who ask for Cairn.
        register_backend_factory(PLATFORM, _refuse_release, priority=BELOW_CPU, fail_quietly=True)
        return
    from jax._src import xla_bridge
    from jax._src.lib import xla_client

    _native.set_jax_linker(_LINKER)
    atexit.register(_native.resign)  # Runs before JAX's own hook, which waits for all processes.
    xla_bridge._nonexperimental_plugins.add(PLATFORM)  # Or JAX would warn on every start, whatever the platform.
    # Whoever names a GPU for Cairn does not mean XLA to run the program.
    priority = ABOVE_GPUS if os.environ.get("CAIRN_DEVICE", "") not in ("", "cpu") else BELOW_CPU
    xla_bridge.register_plugin(PLATFORM, priority=priority, library_path=str(_native.LIBRARY_PATH))
    xla_client.register_custom_call_handler(PLATFORM, _register_ffi_target)
    _adopt_cpu_lowerings()
    _adopt_cpu_programs()
    _enable_analyses()
    _enable_callbacks()
    _enable_dlpack()
    _enable_fork()
    _enable_persistent_cache()

    # Callbacks and DLPack hand over their arrays on the CPU platform.
    platforms = (xla_bridge.config.jax_platforms.value or "").split(",")
    if PLATFORM in platforms and "cpu" not in platforms:
        jax.config.update("jax_platforms", ",".join([*platforms, "cpu"]))
        jax.config.update("jax_cpu_collectives_implementation", None)  # Or it would open a port for Gloo.
