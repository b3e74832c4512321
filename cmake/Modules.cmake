# A module is a folder under src/ with a folder of the same name under tests/ and, if it parses, under fuzz/.

function(kernfit_add_subdirectories parent)
  file(GLOB lists CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${parent}/*/CMakeLists.txt)
  foreach(list IN LISTS lists)
    cmake_path(GET list PARENT_PATH directory)
    add_subdirectory(${directory})
  endforeach()
endfunction()

# Parsing the headers of libstdc++, LLVM, Clang and GoogleTest would be two thirds of the build. The target
# NAME precompiles some of them, for others to reuse. clang-tidy does not look into those, so a header of ours
# may be among them only if a test includes it too.
function(kernfit_precompile name)
  file(CONFIGURE OUTPUT ${name}.cpp CONTENT "")
  add_library(${name} OBJECT EXCLUDE_FROM_ALL ${CMAKE_CURRENT_BINARY_DIR}/${name}.cpp)
  target_link_libraries(${name} PRIVATE dep::llvm)
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/src)
  target_precompile_headers(${name} PRIVATE
    <algorithm> <filesystem> <map> <random> <set> <variant> <llvm/ADT/MapVector.h> <llvm/ADT/StringExtras.h>
    <llvm/ADT/StringSet.h> <llvm/ADT/StringSwitch.h> <llvm/Support/FileSystem.h> <llvm/Support/FormatVariadic.h>
    <llvm/Support/JSON.h> <llvm/Support/MemoryBuffer.h> <llvm/Support/Path.h> ${ARGN})
endfunction()

set(own_headers <base/error.h> <base/file_store.h> <base/text.h> <catalog/target_set.h> <flags/command_line.h>
                <report/report.h> <report/rule_ids.h>)
kernfit_precompile(common_headers ${own_headers} <builds/eval/reading.h>)
kernfit_precompile(clang_headers <clang/AST/ASTContext.h> <clang/AST/DeclTemplate.h> <clang/AST/ExprCXX.h>
                   <clang/AST/StmtCXX.h> <clang/AST/Attr.h> <clang/AST/ParentMap.h> <clang/Analysis/CFG.h>
                   <clang/Lex/Preprocessor.h> <clang/Sema/Sema.h> <clang/AST/DynamicRecursiveASTVisitor.h>
                   ${own_headers} <frontend/passes/pass.h> <analysis/unit_index.h>)

# Every .cpp file in this folder and below it, apart from those that are programs or libraries of their own.
function(kernfit_sources result)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp)
  list(FILTER sources EXCLUDE REGEX "(^|/)(fixtures|injected|mock|fake)/")
  set(${result} ${sources} PARENT_SCOPE)
endfunction()

# kernfit_library(NAME DEPENDENCY...): the library kernfit_NAME, from kernfit_sources.
function(kernfit_library name)
  kernfit_sources(sources)
  add_library(kernfit_${name} STATIC EXCLUDE_FROM_ALL ${sources})
  target_include_directories(kernfit_${name} PUBLIC ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(kernfit_${name} PUBLIC ${ARGN})
  if(dep::clang IN_LIST ARGN OR kernfit_frontend IN_LIST ARGN)
    target_precompile_headers(kernfit_${name} REUSE_FROM clang_headers)
  else()
    target_precompile_headers(kernfit_${name} REUSE_FROM common_headers)
  endif()
endfunction()

# kernfit_test(NAME DEPENDENCY...): the program NAME_test, from kernfit_sources.
# Name the dependency `program` for tests that run build/kernfit.
function(kernfit_test name)
  kernfit_sources(sources)
  add_executable(${name}_test ${sources})
  if(program IN_LIST ARGN)
    list(REMOVE_ITEM ARGN program)
    add_dependencies(${name}_test kernfit)
  endif()
  target_compile_options(${name}_test PRIVATE -O0)
  target_precompile_headers(${name}_test REUSE_FROM test_headers)
  target_link_libraries(${name}_test PRIVATE test_support GTest::gmock GTest::gtest_main ${ARGN})
  gtest_discover_tests(${name}_test DISCOVERY_MODE PRE_TEST PROPERTIES LABELS ${name} TIMEOUT 600)
endfunction()

# kernfit_fuzzer(NAME DEPENDENCY...): the libFuzzer program fuzz_NAME from NAME.cpp, and a test that replays
# the inputs in corpus/NAME.
function(kernfit_fuzzer name)
  add_executable(fuzz_${name} ${name}.cpp)
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  target_link_libraries(fuzz_${name} PRIVATE ${ARGN})
  add_test(NAME replay_${name} COMMAND fuzz_${name} -runs=0 ${CMAKE_CURRENT_SOURCE_DIR}/corpus/${name})
endfunction()
