gputune_tests(classify LINK gputune_classify)
target_compile_definitions(test_classify PRIVATE HAS_CUDA_TOOLKIT=$<BOOL:${CUDAToolkit_FOUND}>)
