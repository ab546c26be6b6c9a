"""The systems that are compared, and the ratios between them."""

import statistics
from collections.abc import Iterable
from typing import NamedTuple

from runners import Figures

Row = dict[str, Figures]  # One workload's figures, by system.


class System(NamedTuple):
    title: str
    runner: str  # A module of `runners`.


SYSTEMS = {
    "xla": System("XLA:CPU", "xla"),
    "cairn": System("Cairn", "cairn_command"),
    "cairn-jax": System("Cairn in JAX", "cairn_jax"),
    "iree": System("IREE", "iree_runtime"),
    "onnxruntime": System("ONNX Runtime", "onnx_runtime"),
    "pytorch": System("PyTorch", "pytorch"),
}
CAIRNS = ("cairn", "cairn-jax")
PEERS = tuple(system for system in SYSTEMS if system not in CAIRNS)


def value(row: Row, system: str, key: str) -> float | None:
    return row.get(system, {}).get(key)


def ratio(row: Row, peer: str, cairn: str, key: str) -> float | None:
    """The peer's figure over Cairn's, if both have one."""
    theirs, ours = value(row, peer, key), value(row, cairn, key)
    return theirs / ours if theirs and ours else None


def ratios(rows: Iterable[Row], peer: str, cairn: str, key: str) -> list[float]:
    return [x for row in rows if (x := ratio(row, peer, cairn, key))]


def mean(values: list[float]) -> float:
    return statistics.geometric_mean(values)


def cairn_for(rows: Iterable[Row]) -> str:
    """Peers are called from Python, so Cairn's run time is taken there too, if it was measured."""
    return "cairn-jax" if any("cairn-jax" in row for row in rows) else "cairn"


def figure(number: float) -> str:
    return f"{number:.0f}" if number >= 100 else f"{number:#.3g}"
