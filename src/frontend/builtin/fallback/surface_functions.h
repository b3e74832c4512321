// Removed in CUDA 13.0. What it declared comes with cuda_runtime.h, or with legacy.h.
#pragma once
