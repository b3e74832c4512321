# Only the reading of half-typed text is ours to fuzz.
if(KERNFIT_FUZZ)
  add_library(kernfit_server_text STATIC cursor.cpp text.cpp)
  target_link_libraries(kernfit_server_text PUBLIC kernfit_base)
  return()
endif()

kernfit_library(server kernfit_check dep::llvm_lsp)
