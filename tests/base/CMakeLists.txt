kernfit_test(base kernfit_base)
