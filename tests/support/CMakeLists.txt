add_library(test_support STATIC workspace.cpp)
target_include_directories(test_support PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_compile_definitions(test_support PRIVATE KERNFIT_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
                                                KERNFIT_BUILD_DIR="${PROJECT_BINARY_DIR}")
target_link_libraries(test_support PUBLIC kernfit_base GTest::gtest)
