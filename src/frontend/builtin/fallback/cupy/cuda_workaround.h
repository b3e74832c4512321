#pragma once

#include <cupy/carray.cuh>
