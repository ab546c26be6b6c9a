// FLAGS: --allow-unregistered-dialect
// FLAGS: --allow-unregistered-dialect --mlir-print-op-generic
"app.f80"() {a = [0.0 : f80, -0.0 : f80, 0.1 : f80, -1.5 : f80, 1.0e-320 : f80, 123456789.0 : f80, 1.0e400 : f80],
             b = [0x3FFF8000000000000000 : f80, 0x7FFFC000000000000000 : f80], c = array<f80: 1.0, 2.5>} : () -> ()
"app.f128"() {a = [0.0 : f128, 0.1 : f128, 1.0e300 : f128, 1.0e22 : f128, 0xFFFF0000000000000000000000000000 : f128],
              b = dense<[(1.0, 0.3), (2.0, -4.0)]> : tensor<2xcomplex<f128>>} : () -> ()
%splat = arith.constant dense<2.5> : vector<4xf80>
%raw = arith.constant dense<"0x0000000000000080FF3F00000000000000800040"> : tensor<2xf80>
%list = arith.constant dense<[0.7, 0x40000000000000000000000000000000]> : tensor<2xf128>
