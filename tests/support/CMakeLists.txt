add_library(test_support STATIC workspace.cpp)
target_include_directories(test_support PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_compile_definitions(test_support PRIVATE KERNFIT_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
                                                KERNFIT_BUILD_DIR="${PROJECT_BINARY_DIR}")
target_link_libraries(test_support PUBLIC kernfit_base GTest::gtest)

# For tests that run a check::Session in their own process.
add_library(test_analysis STATIC analysis.cpp)
target_compile_options(test_analysis PRIVATE -O0)
target_link_libraries(test_analysis PUBLIC test_support kernfit_cli)
target_link_options(test_analysis INTERFACE -no-pie)
