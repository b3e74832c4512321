kernfit_test(cli program)
