if(KERNFIT_FUZZ)
  return()
endif()

kernfit_library(rules kernfit_frontend kernfit_analysis kernfit_numerics kernfit_builds)

file(GLOB_RECURSE pages CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.md)
kernfit_embed(kernfit_rules rule_pages ${CMAKE_CURRENT_SOURCE_DIR} ${pages})

file(GLOB support CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/porting/support porting/support/*)
kernfit_embed(kernfit_rules porting_support ${CMAKE_CURRENT_SOURCE_DIR}/porting/support ${support})
