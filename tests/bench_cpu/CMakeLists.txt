find_package(OpenCL QUIET)
find_package(OpenMP QUIET)
if(TARGET gputune_cpu_compiler AND OpenCL_FOUND AND OpenMP_CXX_FOUND)
  add_executable(bench_cpu EXCLUDE_FROM_ALL main.cpp runners.cpp synchronisation.cpp workloads.cpp)
  target_link_libraries(bench_cpu PRIVATE gputune_cpu_compiler gputune_cpu_runtime OpenCL::OpenCL OpenMP::OpenMP_CXX mvec)
  target_compile_definitions(bench_cpu PRIVATE KERNEL_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}/kernels")
  set_source_files_properties(workloads.cpp PROPERTIES
    COMPILE_OPTIONS "-O3;-march=native;-mprefer-vector-width=512;-ffast-math" SKIP_UNITY_BUILD_INCLUSION ON)
endif()
