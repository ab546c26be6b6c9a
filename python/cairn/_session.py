"""Sessions: the threads, working memory and runtime modules that calls use."""

import ctypes
import dataclasses
import itertools
import weakref
from collections.abc import Sequence

from . import _native


def _names_of(features: int) -> tuple[str, ...]:
    flags = itertools.takewhile(lambda flag: flag <= features, (1 << bit for bit in itertools.count()))
    return tuple(_native.feature_name(flag).decode() for flag in flags if flag & features)


@dataclasses.dataclass(frozen=True)
class RuntimeSessionOptions:
    """`features` names the modules to load, and gains those that they need. The default is all that this machine has.

    Zero `threads` means CAIRN_NUM_THREADS, or else the CPUs that the process may use.
    """

    features: Sequence[str] = dataclasses.field(default_factory=lambda: _names_of(_native.available_features()))
    threads: int = 0

    def __post_init__(self) -> None:
        object.__setattr__(self, "features", _names_of(self._flags()))

    def _flags(self) -> int:
        flags = ctypes.c_uint()
        names = self.features if isinstance(self.features, str) else ",".join(self.features)
        _native.features_parse(names.encode(), flags)
        return int(_native.features_with_needs(flags))


class RuntimeSession:
    """A pool of threads with its working memory. Functions that are given none share one for the whole process."""

    def __init__(self, options: RuntimeSessionOptions | None = None) -> None:
        self.options = options or RuntimeSessionOptions()
        self._as_parameter_ = ctypes.c_void_p()
        chosen = _native.SessionOptions(self.options.threads, features=self.options._flags())
        _native.session_create(chosen, self._as_parameter_)
        weakref.finalize(self, _native.session_free, self._as_parameter_).atexit = False
