kernfit_library(explain kernfit_binary kernfit_flags dep::re2)
