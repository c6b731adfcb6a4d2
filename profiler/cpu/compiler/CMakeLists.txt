gputune_library(gputune_cpu_compiler gputune_device gputune_llvm ${GPUTUNE_CLANG_LIBRARY})
target_compile_definitions(gputune_cpu_compiler PRIVATE GPUTUNE_LLVM_PREFIX="${LLVM_INSTALL_PREFIX}")
# The time goes in LLVM's own library, so optimising its callers further only slows the build.
target_compile_options(gputune_cpu_compiler PRIVATE -O1)
