// RUN: cairn-opt --version | FileCheck %s
// CHECK: cairn-opt {{[0-9]+\.[0-9]+\.[0-9]+$}}
