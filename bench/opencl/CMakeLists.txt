find_package(OpenCL REQUIRED)
add_executable(opencl_build opencl_build.cpp)
target_link_libraries(opencl_build PRIVATE kernfit_base OpenCL::OpenCL)
