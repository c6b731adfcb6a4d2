gputune_library(gputune_device gputune_base Boost::headers)
if(CUDAToolkit_FOUND)
  # cuda_occupancy.h needs no library.
  target_include_directories(gputune_device SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
  target_compile_definitions(gputune_device PRIVATE GPUTUNE_HAS_CUDA)
endif()
# GCC 12 vectorises the loops that compare buffers only with these.
set_source_files_properties(comparison.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON COMPILE_OPTIONS
  "$<$<CONFIG:Release>:-O3;-fno-trapping-math;-fassociative-math;-fno-signed-zeros>")
