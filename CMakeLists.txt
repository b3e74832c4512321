cmake_minimum_required(VERSION 3.25)

if(NOT DEFINED CMAKE_CXX_COMPILER AND NOT DEFINED ENV{CXX})
  find_program(CMAKE_CXX_COMPILER clang++-22)
endif()
project(kernfit VERSION 0.2.0 LANGUAGES CXX
  DESCRIPTION "Checks that CUDA and OpenCL code fits its build, toolkit, driver and card")

option(KERNFIT_TESTS "Build the tests and benchmarks" ON)
option(KERNFIT_FUZZ "Build the fuzz targets under ASan and UBSan, and nothing else" OFF)
set(KERNFIT_FUZZ_OPTIMISATION -O0 CACHE STRING "-O0 builds soonest, for a replay; -O1 fuzzes faster")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_FLAGS_RELEASE "-O2")
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

add_compile_options(-Wall -Wextra -Werror -Wno-missing-field-initializers -ffunction-sections -fdata-sections)
# libstdc++ 12 uses a deprecated function inside std::stable_sort.
add_compile_options(-Wno-deprecated-declarations)
add_link_options(-fuse-ld=lld LINKER:--gc-sections)
if(KERNFIT_FUZZ)
  add_compile_options(${KERNFIT_FUZZ_OPTIMISATION} -gline-tables-only -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize=vptr
                      -fno-sanitize-recover=all)
  add_link_options(-fsanitize=address,undefined)
endif()

include(cmake/Dependencies.cmake)
include(cmake/Embed.cmake)
include(cmake/Modules.cmake)

enable_testing()
kernfit_add_subdirectories(src)
if(NOT KERNFIT_FUZZ)
  add_subdirectory(packaging)
endif()
if(KERNFIT_FUZZ)
  kernfit_add_subdirectories(fuzz)
elseif(KERNFIT_TESTS)
  find_package(GTest REQUIRED)
  include(GoogleTest)
  kernfit_precompile(test_headers <gmock/gmock.h>)
  target_compile_options(test_headers PRIVATE -O0)
  target_link_libraries(test_headers PRIVATE GTest::gmock)
  kernfit_add_subdirectories(tests)
  kernfit_add_subdirectories(tools)
  kernfit_add_subdirectories(bench)
endif()
