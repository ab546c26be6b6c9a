// RUN: cairn-opt %s --split-input-file --verify-diagnostics --allow-unregistered-dialect --plan-bufferize

func.func @recursive(%x: tensor<2xf32>) {
  // expected-error @below {{passes tensors to an entry point}}
  call @recursive(%x) : (tensor<2xf32>) -> ()
  return
}

// -----

func.func @not_structured(%x: tensor<2xf32>) {
  // expected-error @below {{cannot be bufferized}}
  %r = stablehlo.negate %x : tensor<2xf32>
  return
}

// -----

func.func @unknown_region(%i: index) {
  // expected-error @below {{was not bufferized}}
  "app.loop"() ({
  ^bb0(%x: tensor<2xf32>):
    %e = tensor.extract %x[%i] : tensor<2xf32>
    "app.end"() : () -> ()
  }) : () -> ()
  return
}

// -----

// expected-error @below {{numbers of up to 64 bits}}
func.func private @wide() -> tensor<100xi128>

// -----

func.func @not_a_kernel(%x: tensor<2xf32>) -> tensor<2xf32> {
  // expected-error @below {{not marked plan.kernel}}
  %r = plan.dispatch @not_a_kernel outs(%x : tensor<2xf32>)
  return %r : tensor<2xf32>
}
