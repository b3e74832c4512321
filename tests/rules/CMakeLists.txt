kernfit_test(rules kernfit_report program)
add_dependencies(rules_test opencl_build)
