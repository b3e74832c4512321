kernfit_fuzzer(cursor kernfit_server_text dep::llvm_lsp)
