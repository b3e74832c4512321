kernfit_test(builds kernfit_builds program)
