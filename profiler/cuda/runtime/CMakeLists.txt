gputune_library(gputune_cuda_runtime gputune_base ${CMAKE_DL_LIBS} COLD)
target_include_directories(gputune_cuda_runtime SYSTEM PUBLIC ${CUDAToolkit_INCLUDE_DIRS})
