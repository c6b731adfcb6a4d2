find_package(OpenCL QUIET)
find_package(OpenMP QUIET)
if(TARGET gputune_cpu_compiler AND OpenCL_FOUND AND OpenMP_CXX_FOUND)
  add_library(bench_cpu_workloads STATIC EXCLUDE_FROM_ALL timing.cpp workloads.cpp)
  target_link_libraries(bench_cpu_workloads PUBLIC gputune_base PRIVATE OpenMP::OpenMP_CXX mvec)
  target_compile_definitions(bench_cpu_workloads PRIVATE KERNEL_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}/kernels")
  set_source_files_properties(workloads.cpp PROPERTIES
    COMPILE_OPTIONS "-O3;-march=native;-mprefer-vector-width=512;-ffast-math")

  add_executable(bench_cpu_peers EXCLUDE_FROM_ALL peers_main.cpp)
  target_link_libraries(bench_cpu_peers PRIVATE bench_cpu_workloads OpenCL::OpenCL)

  add_executable(bench_cpu EXCLUDE_FROM_ALL main.cpp device_timing.cpp synchronisation.cpp)
  target_link_libraries(bench_cpu PRIVATE bench_cpu_workloads gputune_cpu_compiler gputune_cpu_runtime)
  target_compile_definitions(bench_cpu PRIVATE PEERS_PROGRAM="$<TARGET_FILE:bench_cpu_peers>")
  add_dependencies(bench_cpu bench_cpu_peers)
endif()
