kernfit_library(catalog kernfit_base)

file(GLOB_RECURSE tables CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/data ${PROJECT_SOURCE_DIR}/data/*.tsv)
kernfit_embed(kernfit_catalog data ${PROJECT_SOURCE_DIR}/data ${tables})
