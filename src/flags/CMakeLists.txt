kernfit_library(flags kernfit_report)
