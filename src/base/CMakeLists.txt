kernfit_library(base dep::llvm)
# The build ID is part of every cache key, so no build reads what another wrote.
target_link_options(kernfit_base INTERFACE LINKER:--build-id ${CMAKE_CURRENT_SOURCE_DIR}/jobs/build_id.ld)
# See jobs/heap.h. The sanitizers have a heap of their own.
if(NOT KERNFIT_FUZZ)
  target_link_options(kernfit_base INTERFACE
    LINKER:--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=aligned_alloc,--wrap=free)
endif()
