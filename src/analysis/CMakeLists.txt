if(KERNFIT_FUZZ)
  return()
endif()

kernfit_library(analysis kernfit_frontend)
