kernfit_test(flags kernfit_flags)
