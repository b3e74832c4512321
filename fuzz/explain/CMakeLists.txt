kernfit_fuzzer(logs kernfit_explain)
