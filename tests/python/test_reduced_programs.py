"""Reduced forms of random programs that once went wrong."""

import numpy as np


def test_sorts_negative_halves_with_a_payload(run):
    keys = np.array([[6, -2, -7, 0.5], [-1, -3, 2, -2]], np.float16)
    payload = np.arange(8, dtype=np.int8).reshape(2, 4)
    [result] = run(
        """func.func @main(%keys: tensor<2x4xf16>, %payload: tensor<2x4xi8>) -> tensor<2x4xi8> {
          %sorted:2 = "stablehlo.sort"(%keys, %payload) ({
          ^bb0(%a: tensor<f16>, %b: tensor<f16>, %c: tensor<i8>, %d: tensor<i8>):
            %less = stablehlo.compare LT, %a, %b : (tensor<f16>, tensor<f16>) -> tensor<i1>
            stablehlo.return %less : tensor<i1>
          }) {dimension = 1, is_stable = true} : (tensor<2x4xf16>, tensor<2x4xi8>) -> (tensor<2x4xf16>, tensor<2x4xi8>)
          return %sorted#1 : tensor<2x4xi8>
        }""",
        keys,
        payload,
    )
    np.testing.assert_array_equal(result, np.take_along_axis(payload, np.argsort(keys), 1))
