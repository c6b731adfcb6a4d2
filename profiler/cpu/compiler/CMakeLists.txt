gputune_library(gputune_cpu_compiler gputune_device gputune_llvm ${GPUTUNE_CLANG_LIBRARY} COLD)
target_compile_definitions(gputune_cpu_compiler PRIVATE GPUTUNE_LLVM_PREFIX="${LLVM_INSTALL_PREFIX}")
