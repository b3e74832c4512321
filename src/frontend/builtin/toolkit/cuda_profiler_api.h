#pragma once

cudaError_t cudaProfilerStart(), cudaProfilerStop();
