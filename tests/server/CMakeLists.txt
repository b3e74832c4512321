kernfit_test(server program)
