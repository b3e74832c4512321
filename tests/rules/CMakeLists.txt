kernfit_test(rules test_analysis program)
add_dependencies(rules_test opencl_build)
