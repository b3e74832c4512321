// torch/extension.h. A project that has a pybind11 of its own gets that one.
#pragma once

#include <pybind11/pybind11.h>

#include "library.h"

namespace py = pybind11;
