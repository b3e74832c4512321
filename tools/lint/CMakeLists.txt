# clang-tidy supplies Clang's symbols when it loads this.
add_library(project_scope MODULE EXCLUDE_FROM_ALL project_scope.cpp)
target_include_directories(project_scope SYSTEM PRIVATE ${KERNFIT_LLVM_ROOT}/include)
target_compile_options(project_scope PRIVATE -O0)
