kernfit_fuzzer(journal kernfit_catalog)
target_sources(fuzz_journal PRIVATE ${PROJECT_SOURCE_DIR}/src/run/observations.cpp)
