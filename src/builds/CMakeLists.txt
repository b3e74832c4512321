kernfit_library(builds kernfit_flags dep::re2 dep::pugixml)
