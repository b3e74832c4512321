# Debian builds Clang's libraries without a profile. BOLT lays out the linked program by ours, hot code
# together, which makes `check` a quarter faster. It passes over any function that has changed since
# `make profile`, so an old profile costs only speed.
find_program(KERNFIT_BOLT llvm-bolt HINTS ${KERNFIT_LLVM_ROOT}/bin)
option(KERNFIT_LAYOUT "Lay out the program by its profile, if BOLT is installed" ON)

# GNU strip would break such a program.
find_program(KERNFIT_LLVM_STRIP llvm-strip HINTS ${KERNFIT_LLVM_ROOT}/bin)
if(KERNFIT_LLVM_STRIP)
  set(CMAKE_STRIP ${KERNFIT_LLVM_STRIP})
endif()

# The program as it was linked, with the same name and `-plain`, is for profilers and debuggers.
function(kernfit_lay_out target)
  if(NOT KERNFIT_LAYOUT OR NOT KERNFIT_BOLT OR NOT KERNFIT_LLVM_STRIP OR NOT CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
    return()
  endif()
  set(packed ${PROJECT_SOURCE_DIR}/tools/profile/x86_64.tar.xz)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${packed})
  file(ARCHIVE_EXTRACT INPUT ${packed} DESTINATION ${CMAKE_CURRENT_BINARY_DIR})
  set_property(TARGET ${target} APPEND PROPERTY LINK_DEPENDS ${packed})
  target_link_options(${target} PRIVATE LINKER:--emit-relocs)
  set(program $<TARGET_FILE:${target}>)
  add_custom_command(TARGET ${target} POST_BUILD VERBATIM
    COMMAND ${CMAKE_COMMAND} -E rename ${program} ${program}-plain
    COMMAND sh -c [["$@" >layout.log 2>&1 || { cat layout.log; exit 1; }]] sh
            ${KERNFIT_BOLT} ${program}-plain -o ${program} --data=profile.fdata --lite --remove-symtab
            --reorder-blocks=ext-tsp --reorder-functions=cdsort --split-functions --split-all-cold --split-eh)
endfunction()
