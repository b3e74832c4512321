kernfit_library(builds kernfit_embedded kernfit_flags kernfit_machine dep::re2 dep::pugixml)
