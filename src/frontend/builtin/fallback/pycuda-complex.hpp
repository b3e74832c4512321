// PyCUDA's complex numbers have the interface of CuPy's.
#pragma once

#include <cupy/complex.cuh>

namespace pycuda {
using namespace __cupy_complex;
}
