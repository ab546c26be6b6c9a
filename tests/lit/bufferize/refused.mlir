// RUN: cairn-opt %s --split-input-file --verify-diagnostics --one-shot-bufferize

// expected-error @below {{shape is not known}}
func.func @dynamic(%x: tensor<?xf32>) {
  return
}

// -----

func.func @recursive(%x: tensor<2xf32>) {
  // expected-error @below {{recursion is not supported}}
  call @recursive(%x) : (tensor<2xf32>) -> ()
  return
}

// -----

func.func @not_structured(%x: tensor<2xf32>) {
  // expected-error @below {{cannot be bufferized}}
  %r = stablehlo.negate %x : tensor<2xf32>
  return
}
