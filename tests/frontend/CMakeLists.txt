kernfit_test(frontend kernfit_catalog program)
