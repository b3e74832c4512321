kernfit_test(explain kernfit_explain program)
