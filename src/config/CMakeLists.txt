kernfit_library(config kernfit_flags)
