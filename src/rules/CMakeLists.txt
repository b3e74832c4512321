file(GLOB support CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/porting/support porting/support/*)

# Only the readers of plain text are ours to fuzz.
if(KERNFIT_FUZZ)
  add_library(kernfit_porting_text STATIC porting/members.cpp porting/name_uses.cpp porting/project_text.cpp
                                          porting/repair_table.cpp porting/source_text.cpp)
  target_link_libraries(kernfit_porting_text PUBLIC kernfit_frontend_text kernfit_flags)
  kernfit_embed(kernfit_porting_text porting_support ${CMAKE_CURRENT_SOURCE_DIR}/porting/support ${support})
  return()
endif()

kernfit_library(rules kernfit_frontend kernfit_analysis kernfit_numerics kernfit_builds)

file(GLOB_RECURSE pages CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.md)
kernfit_embed(kernfit_rules rule_pages ${CMAKE_CURRENT_SOURCE_DIR} ${pages})
kernfit_embed(kernfit_rules porting_support ${CMAKE_CURRENT_SOURCE_DIR}/porting/support ${support})
