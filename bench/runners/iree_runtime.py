"""IREE, with its arguments already on the device."""

import functools
from typing import Any

import iree.runtime
import ml_dtypes
import numpy as np

from runners import Failure, Figures, Job, check, fastest, median_seconds
from runners.iree_compile import STACK_BYTES, compile_module, variants


def to_device(device: Any, array: np.ndarray) -> Any:
    if array.dtype == ml_dtypes.bfloat16:
        # asdevicearray ignores its element_type.
        return device.allocator.allocate_buffer_copy(
            memory_type=iree.runtime.MemoryType.DEVICE_LOCAL,
            allowed_usage=iree.runtime.BufferUsage.DEFAULT,
            device=device,
            buffer=array.view(np.uint16),
            element_type=iree.runtime.HalElementType.BFLOAT_16,
        )
    return iree.runtime.asdevicearray(device, array)


def measure_module(job: Job, text: str, flags: list[str]) -> Figures:
    path, figures = compile_module(text, flags, job.cache)
    if "error" in figures:
        raise Failure(figures["error"])
    # Without the caching allocator each call would pay for fresh pages.
    device = iree.runtime.get_driver("local-task").create_default_device(allocators=["caching"])
    config = iree.runtime.Config(device=device)
    main = iree.runtime.load_vm_module(iree.runtime.VmModule.mmap(config.vm_instance, str(path)), config).main
    call = functools.partial(main, *(to_device(device, array) for array in job.arrays("inputs")))
    results = call()
    check(results if isinstance(results, tuple | list) else [results], job)
    return figures | {"run_ms": 1e3 * median_seconds(call, job)}


def measure(job: Job) -> Figures:
    iree.runtime.flags.parse_flags(
        f"--task_topology_group_count={job.threads}",
        f"--task_worker_stack_size={STACK_BYTES}",
        "--task_worker_spin_us=100",
    )
    text = job.file("mlir").read_text()
    return fastest(
        {name: functools.partial(measure_module, job, text, flags) for name, flags in variants(text, job.cache).items()}
    )
