#pragma once

#include <crt/narrow_float.h>

__KERNFIT_NARROW_FLOAT(__half, __half2, half, half2)
typedef __half half;
typedef __half2 half2;
