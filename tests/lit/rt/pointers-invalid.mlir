// RUN: cairn-opt %s --split-input-file --verify-diagnostics

func.func @narrow(%x: i16) {
  // expected-error @below {{has i16 where it needs i32 or i64}}
  %pointer = executor.inttoptr %x : (i16) -> !executor.ptr<host>
  return
}

// -----

func.func @no_pointer(%x: !rt.status) {
  // expected-error @below {{has !rt.status where it needs an !executor.ptr}}
  %address = executor.ptrtoint %x : (!rt.status) -> i64
  return
}
