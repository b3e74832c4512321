kernfit_library(builds kernfit_embedded kernfit_flags dep::re2 dep::pugixml)
