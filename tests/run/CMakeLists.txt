# One library stands in for both the driver and CUPTI, and one program for a user's.
add_library(mock_cuda SHARED mock/driver.cpp)
set_target_properties(mock_cuda PROPERTIES OUTPUT_NAME cuda SOVERSION 1)
target_include_directories(mock_cuda PUBLIC ${PROJECT_SOURCE_DIR}/src)
add_executable(mock_program mock/program.cpp)
target_compile_definitions(mock_program PRIVATE
  FATBIN="${PROJECT_SOURCE_DIR}/tests/binary/fixtures/load/13.0-sm_80.fatbin")
target_compile_options(mock_program PRIVATE -g -O0)
target_link_libraries(mock_program PRIVATE mock_cuda)
# The same, for Python to load.
add_library(mock_module MODULE mock/program.cpp)
target_compile_definitions(mock_module PRIVATE $<TARGET_PROPERTY:mock_program,COMPILE_DEFINITIONS>)
target_link_libraries(mock_module PRIVATE mock_cuda)

kernfit_test(run kernfit_run program)
add_dependencies(run_test mock_program mock_module)
