gputune_tests(LINK gputune_classify)
target_compile_definitions(test_profiler_classify PRIVATE HAS_CUDA_TOOLKIT=$<BOOL:${CUDAToolkit_FOUND}>)
