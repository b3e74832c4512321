if(KERNFIT_FUZZ)
  return()
endif()

# The library that the driver loads into the user's program. It needs only glibc, to build and to run.
file(GLOB injected CONFIGURE_DEPENDS injected/*.cpp)
add_library(run_injection MODULE ${injected})
set_target_properties(run_injection PROPERTIES PREFIX "" OUTPUT_NAME kernfit-injection CXX_VISIBILITY_PRESET hidden
                                                VISIBILITY_INLINES_HIDDEN ON)
target_include_directories(run_injection PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_options(run_injection PRIVATE -s -static-libstdc++ -static-libgcc
                    LINKER:--exclude-libs=ALL,-Bsymbolic,-z,defs,-z,nodelete)

kernfit_library(run kernfit_binary kernfit_machine dep::llvm_symbolize)
kernfit_embed(kernfit_run injection ${CMAKE_CURRENT_BINARY_DIR} kernfit-injection.so)
add_dependencies(kernfit_run run_injection)
