kernfit_test(server test_analysis program)
