set_source_files_properties(lazy/private_switches.cpp parser/type_tables.cpp PROPERTIES
  COMPILE_OPTIONS -fno-access-control SKIP_PRECOMPILE_HEADERS ON)

# Only the readers of plain text are ours to fuzz.
if(KERNFIT_FUZZ)
  file(GLOB lazy CONFIGURE_DEPENDS lazy/*.cpp)
  add_library(kernfit_frontend_text STATIC ${lazy} parser/configured.cpp parser/directives.cpp parser/growing_file.cpp
              parser/nvcc_syntax.cpp parser/skipping.cpp sharing/word_search.cpp)
  target_link_libraries(kernfit_frontend_text PUBLIC kernfit_base dep::clang)
  return()
endif()

kernfit_library(frontend kernfit_embedded kernfit_flags kernfit_machine dep::clang)

foreach(source parser/enum_operators.cpp parser/idle_checks.cpp)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${source})
  file(READ ${source} text)
  string(REGEX MATCHALL "__wrap__Z[A-Za-z0-9_]+" wrapped "${text}")
  list(TRANSFORM wrapped REPLACE "^__wrap_" "LINKER:--wrap=")
  target_link_options(kernfit_frontend INTERFACE ${wrapped})
endforeach()

file(GLOB_RECURSE builtin CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/builtin builtin/*.h builtin/*.hpp builtin/*.cuh)
kernfit_embed(kernfit_frontend builtin_headers ${CMAKE_CURRENT_SOURCE_DIR}/builtin ${builtin})
kernfit_embed(kernfit_frontend public_headers ${PROJECT_SOURCE_DIR}/include/kernfit ff.h)

# Clang's own headers, without those for other processors and for Clang's own CUDA dialect.
file(GLOB clang_headers RELATIVE ${KERNFIT_CLANG_HEADERS} ${KERNFIT_CLANG_HEADERS}/*.h)
list(FILTER clang_headers EXCLUDE REGEX
  "^(__clang_(cuda|hip|spirv)|altivec|andes|hexagon|hlsl|htm|hvx|la(rch|sx|asx)|lsx|msa|omp|opencl-c\\.h|riscv|s390|sifive|vec|vel|wasm)")
if(CMAKE_SYSTEM_PROCESSOR MATCHES x86_64)
  list(FILTER clang_headers EXCLUDE REGEX "^arm")
endif()
kernfit_embed(kernfit_frontend clang_headers ${KERNFIT_CLANG_HEADERS} ${clang_headers})
