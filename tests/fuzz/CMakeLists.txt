# A libFuzzer program, fuzz_<name>, for each <name>_fuzz.cpp here. Each runs for as long as it is told to:
#   cmake --preset sanitize && cmake --build build/sanitize --target fuzz_npy
#   build/sanitize/tests/fuzz/fuzz_npy -max_total_time=600
# Any other build only compiles them, so that they cannot go stale.
option(GPUTUNE_FUZZ "Link the fuzzers, which needs clang" OFF)

function(gputune_fuzzer name)
  if(GPUTUNE_FUZZ)
    add_executable(fuzz_${name} ${name}_fuzz.cpp)
    target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  else()
    add_library(fuzz_${name} OBJECT ${name}_fuzz.cpp)
  endif()
  target_link_libraries(fuzz_${name} PRIVATE ${ARGN})
endfunction()

gputune_fuzzer(expression gputune_expression)
gputune_fuzzer(npy gputune_job_read gputune_job_resolve)
gputune_fuzzer(text gputune_select)
gputune_fuzzer(trace gputune_trace_reader)
gputune_fuzzer(messages gputune_protocol)
if(TARGET gputune_cuda)
  gputune_fuzzer(cubin gputune_cuda)
endif()
