kernfit_test(check program test_analysis)
