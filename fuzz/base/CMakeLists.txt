kernfit_fuzzer(ignore kernfit_base)
kernfit_fuzzer(git_index kernfit_base)
