"""Fits the polynomials of expand-math and prints src/transform/math/polynomials.c.

    python tools/fit_polynomials.py | clang-format > src/transform/math/polynomials.c

Each fit minimises the largest relative error of the function that the polynomial is a part of. Coefficients
are rounded one at a time, and the later ones are fitted again, so that they absorb the rounding.
"""

import dataclasses
from collections.abc import Callable
from typing import Any

import mpmath as mp  # type: ignore[import-untyped, import-not-found, unused-ignore]

Real = Any
mp.mp.dps = 90
POINTS = 160
REWEIGHTINGS = 12
PRECISIONS = (24, 53)


@dataclasses.dataclass
class Problem:
    name: str
    target: Callable[[Real], Real]
    weight: Callable[[Real], Real]  # Turns an error of the polynomial into one of the whole function.
    low: Real
    highs: tuple[Real, Real]  # For f32, then f64.
    terms: tuple[int, int]


def odd_part(function: Callable[[Real], Real]) -> Callable[[Real], Real]:
    """The P of function(x) = x + x^3 P(x^2)."""
    return lambda z: (function(mp.sqrt(z)) / mp.sqrt(z) - 1) / z


def scaled_erfc(x: Real) -> Real:
    return mp.exp(x * x) * mp.erfc(x)


def erfc_argument(t: Real) -> Real:
    """Inverts t = (x - 2) / (x + 2)."""
    return 2 * (1 + t) / (1 - t)


def erfc_target(t: Real) -> Real:
    x = erfc_argument(t)
    return (1 / scaled_erfc(x) - 1) / x


def problems() -> list[Problem]:
    # A reduced argument can pass its nominal bound, because the quotient is rounded.
    ln2 = mp.log(2) * 1.001
    tanh_end = (ln2 / 4) ** 2
    log_end = (3 - 2 * mp.sqrt(2)) ** 2 * 1.001
    angle_end = (mp.pi / 4 * 1.02) ** 2

    def log_tail(z: Real) -> Real:
        return 2 * odd_part(mp.atanh)(z)

    def expm1_tail(r: Real) -> Real:
        return (mp.expm1(r) - r) / r**2

    def same(high: Real) -> tuple[Real, Real]:
        return high, high

    return [
        Problem("exp", lambda r: mp.expm1(r) / r, lambda r: r / mp.exp(r), -ln2, same(ln2), (7, 13)),
        Problem("expm1", expm1_tail, lambda r: r, -ln2 / 2, same(ln2 / 2), (5, 11)),
        Problem("tanh", odd_part(mp.tanh), lambda z: z, 0, same(tanh_end), (3, 6)),
        Problem("log", log_tail, lambda z: z / 2, 0, same(log_end), (3, 7)),
        Problem("pow", lambda z: (log_tail(z) - mp.mpf(2) / 3) / z, lambda z: z * z / 2, 0, same(log_end), (3, 8)),
        Problem("sin", odd_part(mp.sin), lambda z: z, 0, same(angle_end), (3, 6)),
        Problem("cos", lambda z: (mp.cos(mp.sqrt(z)) - 1) / z, lambda z: z, 0, same(angle_end), (4, 7)),
        Problem("tan", odd_part(mp.tan), lambda z: z, 0, same(angle_end), (7, 15)),
        Problem("atan", odd_part(mp.atan), lambda z: z, 0, same(1), (9, 20)),
        Problem(
            "erf",
            lambda x: -mp.log(mp.erfc(x)) / x - 1,
            lambda x: x * mp.erfc(x) / mp.erf(x),
            0,
            (4, 6),
            (9, 24),
        ),
        Problem(
            "erfc",
            erfc_target,
            lambda t: erfc_argument(t) * scaled_erfc(erfc_argument(t)),
            -1,
            (mp.mpf(9) / 13, mp.mpf(26) / 30),
            (11, 26),
        ),
    ]


def normal_equations(rows: list[list[Real]], values: list[Real], shares: list[Real]) -> tuple[Any, Any]:
    columns = list(zip(*rows, strict=True))
    scaled = [[share * item for share, item in zip(shares, column, strict=True)] for column in columns]
    gram = mp.matrix([[mp.fdot(left, right) for right in columns] for left in scaled])
    return gram, mp.matrix([mp.fdot(left, values) for left in scaled])


def fit(problem: Problem, which: int) -> tuple[list[Real], Real]:
    """Returns the coefficients from the constant up, and the largest error in units of 2^-precision."""
    terms, low, high = problem.terms[which], problem.low, problem.highs[which]
    points = [low + (high - low) * (1 - mp.cospi((i + mp.mpf(0.5)) / POINTS)) / 2 for i in range(POINTS)]
    weights = [problem.weight(x) for x in points]
    rows = [[weight * x**power for power in range(terms)] for x, weight in zip(points, weights, strict=True)]
    values = [weight * problem.target(x) for x, weight in zip(points, weights, strict=True)]

    def errors(coefficients: list[Real]) -> list[Real]:
        return [abs(mp.fdot(row, coefficients) - value) for row, value in zip(rows, values, strict=True)]

    # Lawson's iteration: least squares tends to minimax as each point's share grows with its error.
    shares = [mp.mpf(1)] * POINTS
    for _ in range(REWEIGHTINGS):
        gram, moments = normal_equations(rows, values, shares)
        misses = errors(list(mp.lu_solve(gram, moments)))
        worst = max(misses)
        shares = [share * miss / worst for share, miss in zip(shares, misses, strict=True)]

    rounded: list[Real] = []
    for power in range(terms):
        exact = mp.lu_solve(gram[power:, power:], moments[power:, 0])[0]
        with mp.workprec(PRECISIONS[which]):
            rounded.append(+exact)
        moments -= gram[:, power] * rounded[-1]
    return rounded, max(errors(rounded)) * 2 ** PRECISIONS[which]


def main() -> None:
    print("// Written by tools/fit_polynomials.py. Errors are relative, in units of 2^-24 and 2^-53.")
    print('#include "transform/math/polynomials.h"')
    for problem in problems():
        fits = [fit(problem, which) for which in range(2)]
        print(f"\n// Errors {float(fits[0][1]):.2f} and {float(fits[1][1]):.2f}.")
        print(f"const cn_polynomial cn_{problem.name}_polynomial = {{")
        for field, digits, (coefficients, _) in zip(("f32", "f64"), (9, 17), fits, strict=True):
            listed = ", ".join(f"{float(item):.{digits}g}" for item in coefficients)
            print(f".{field} = {{{len(coefficients)}, {{{listed}}}}},")
        print("};")


if __name__ == "__main__":
    main()
