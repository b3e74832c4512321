#pragma once

// Helper headers test the guards of the real ones.
#define __CUDA_RUNTIME_H__
#define __CUDA_RUNTIME_API_H__
#define __DEVICE_TYPES_H__
#define __DRIVER_TYPES_H__
#define __VECTOR_TYPES_H__

#include <assert.h>
#include <cuda_runtime_api.h>
#include <device_functions.h>
#include <limits.h>
#include <math_functions.h>
#include <stdio.h>
#include <string.h>
#include <texture_types.h>
#include <time.h>

#include <new>
#include <utility>
