# The installed tree and its archive.

gputune_share(${PROJECT_SOURCE_DIR}/kernels kernels)
gputune_share(${PROJECT_SOURCE_DIR}/configs configs)

# Another machine has the C and C++ run times and NVIDIA's libraries. LLVM and MPI come with the parts that use them.
install(RUNTIME_DEPENDENCY_SET bundled DESTINATION lib/gputune
  PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(c|m|mvec|dl|rt|pthread|gcc_s|stdc\\+\\+)\\.so" "^lib(cuda|cupti|nv|LLVM|clang|mpi)")

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_STRIP_FILES ON)
  include(CPack)
endif()
