if(KERNFIT_FUZZ)
  return()
endif()

kernfit_library(check kernfit_rules kernfit_edits kernfit_config kernfit_binary)
