kernfit_fuzzer(ignore kernfit_base)
