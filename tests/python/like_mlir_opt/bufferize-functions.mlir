// FLAGS: --one-shot-bufferize=bufferize-function-boundaries
// FLAGS: --one-shot-bufferize="bufferize-function-boundaries test-analysis-only"
// FLAGS: --one-shot-bufferize="bufferize-function-boundaries function-boundary-type-conversion=identity-layout-map"
// FLAGS: --one-shot-bufferize="bufferize-function-boundaries function-boundary-type-conversion=fully-dynamic-layout-map"

func.func @reshape_aliases_source(%t: tensor<6xf32>, %shape: tensor<2xindex>, %x: f32, %i: index) -> (f32, tensor<6xf32>) {
  %r = tensor.reshape %t(%shape) : (tensor<6xf32>, tensor<2xindex>) -> tensor<2x3xf32>
  %w = tensor.insert %x into %t[%i] : tensor<6xf32>
  %y = tensor.extract %r[%i, %i] : tensor<2x3xf32>
  return %y, %w : f32, tensor<6xf32>
}

func.func @new_tensors(%n: index, %x: f32, %t: tensor<3xf32>) -> (tensor<?x2x?xf32>, tensor<?xindex>, tensor<6xf32>, tensor<?xf32>, tensor<?xf32>, tensor<6xf32>) {
  %s = tensor.splat %x[%n, %n] : tensor<?x2x?xf32>
  %g = tensor.generate %n { ^bb0(%i: index): tensor.yield %i : index } : tensor<?xindex>
  %p = tensor.pad %t low[1] high[2] { ^bb0(%i: index): tensor.yield %x : f32 } : tensor<3xf32> to tensor<6xf32>
  %e = tensor.empty(%n) : tensor<?xf32>
  %a = linalg.fill ins(%x : f32) outs(%e : tensor<?xf32>) -> tensor<?xf32>
  %b = tensor.insert %x into %e[%n] : tensor<?xf32>
  %unused = tensor.empty() : tensor<2xf32>
  %c = tensor.concat dim(0) %t, %t : (tensor<3xf32>, tensor<3xf32>) -> tensor<6xf32>
  return %s, %g, %p, %a, %b, %c : tensor<?x2x?xf32>, tensor<?xindex>, tensor<6xf32>, tensor<?xf32>, tensor<?xf32>, tensor<6xf32>
}

func.func private @reads(tensor<4xf32> {bufferization.access = "read"})
func.func private @updates(%t: tensor<4xf32>, %x: f32, %i: index) -> tensor<4xf32> {
  %a = tensor.insert %x into %t[%i] : tensor<4xf32>
  return %a : tensor<4xf32>
}
func.func @calls(%t: tensor<4xf32>, %x: f32, %i: index) -> tensor<4xf32> {
  %a = call @updates(%t, %x, %i) : (tensor<4xf32>, f32, index) -> tensor<4xf32>
  call @reads(%t) : (tensor<4xf32>) -> ()
  %b = call @updates(%a, %x, %i) : (tensor<4xf32>, f32, index) -> tensor<4xf32>
  call @reads(%b) : (tensor<4xf32>) -> ()
  return %b : tensor<4xf32>
}

func.func @recursive(%t: tensor<4xf32>, %c: i1) -> (tensor<4xf32>, tensor<4xf32>) {
  %r:2 = call @recursive(%t, %c) : (tensor<4xf32>, i1) -> (tensor<4xf32>, tensor<4xf32>)
  return %r#0, %t : tensor<4xf32>, tensor<4xf32>
}

func.func @blocks(%t: tensor<4xf32>, %c: i1, %x: f32, %i: index) -> tensor<4xf32> {
  cf.cond_br %c, ^change, ^join(%t : tensor<4xf32>)
^change:
  %u = tensor.insert %x into %t[%i] : tensor<4xf32>
  cf.br ^join(%u : tensor<4xf32>)
^join(%r: tensor<4xf32>):
  return %r : tensor<4xf32>
}

func.func @shape_is_no_alias(%t: tensor<6xf32>, %shape: tensor<2xindex>, %i: index) -> (f32, tensor<2xindex>) {
  %r = tensor.reshape %t(%shape) : (tensor<6xf32>, tensor<2xindex>) -> tensor<2x3xf32>
  %next = tensor.insert %i into %shape[%i] : tensor<2xindex>
  %y = tensor.extract %r[%i, %i] : tensor<2x3xf32>
  return %y, %next : f32, tensor<2xindex>
}
