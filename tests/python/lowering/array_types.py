"""The MLIR type of a NumPy array."""

ELEMENTS = {"b": "i1", "i": "i{bits}", "u": "ui{bits}", "f": "f{bits}", "c": "complex<f{half}>"}


def type_of(array):
    element = ELEMENTS[array.dtype.kind].format(bits=8 * array.itemsize, half=4 * array.itemsize)
    return "tensor<" + "".join(f"{size}x" for size in array.shape) + element + ">"
