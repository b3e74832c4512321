if(KERNFIT_FUZZ)
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/main.cpp$")
add_library(kernfit_cli STATIC ${sources})
target_precompile_headers(kernfit_cli REUSE_FROM common_headers)

add_executable(kernfit main.cpp)
target_precompile_headers(kernfit REUSE_FROM common_headers)
target_link_libraries(kernfit PRIVATE kernfit_cli)
set_target_properties(kernfit PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
set_source_files_properties(main.cpp command.cpp server.cpp PROPERTIES COMPILE_DEFINITIONS KERNFIT_VERSION="${PROJECT_VERSION}")
# Without relocations to apply, the program starts in about a millisecond. The build ID keys the cache.
target_link_options(kernfit PRIVATE -no-pie -static-libstdc++ -static-libgcc LINKER:--build-id)
kernfit_lay_out(kernfit)

file(GLOB modules CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/*/CMakeLists.txt)
list(FILTER modules EXCLUDE REGEX "/cli/CMakeLists.txt$")
list(TRANSFORM modules REPLACE ".*/([^/]+)/CMakeLists.txt" "$<TARGET_NAME_IF_EXISTS:kernfit_\\1>")
target_link_libraries(kernfit_cli PUBLIC ${modules})
