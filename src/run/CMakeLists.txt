if(KERNFIT_FUZZ)
  return()
endif()

# The library that the driver loads into the user's program. It needs only glibc, to build and to run.
file(GLOB injected CONFIGURE_DEPENDS injected/*.cpp)
add_library(guard_injected MODULE ${injected})
set_target_properties(guard_injected PROPERTIES PREFIX "" OUTPUT_NAME kernfit-guard CXX_VISIBILITY_PRESET hidden
                                                VISIBILITY_INLINES_HIDDEN ON)
target_include_directories(guard_injected PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_options(guard_injected PRIVATE -s -static-libstdc++ -static-libgcc
                    LINKER:--exclude-libs=ALL,-Bsymbolic,-z,defs,-z,nodelete)

kernfit_library(run kernfit_binary kernfit_machine dep::llvm_symbolize)
kernfit_embed(kernfit_run guard ${CMAKE_CURRENT_BINARY_DIR} kernfit-guard.so)
add_dependencies(kernfit_run guard_injected)
