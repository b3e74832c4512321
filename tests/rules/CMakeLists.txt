kernfit_test(rules test_analysis)
add_dependencies(rules_test opencl_build)
