set(precompiled ${CMAKE_CURRENT_BINARY_DIR}/support_kernels.bin)

add_executable(stand_in_executor cpu_request.cpp main.cpp)
target_link_libraries(stand_in_executor PRIVATE stand_in_common gputune_cpu_compiler gputune_cpu_runtime)
target_compile_definitions(stand_in_executor PRIVATE PRECOMPILED_FILE="${precompiled}")
# The CPU device finds its headers from where its program lies.
set_target_properties(stand_in_executor PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec/gputune)

# The worker holds the support kernels, so it is linked again whenever they or their headers change.
file(GLOB cpu_headers ${PROJECT_SOURCE_DIR}/profiler/cpu/include/gputune/*.h)
add_custom_command(OUTPUT ${precompiled}
  COMMAND ${folder}/with-stand-in GPUTUNE_CACHE=${CMAKE_CURRENT_BINARY_DIR}/cache ${executor} --precompile
  DEPENDS stand_in_executor gputune-worker-cuda ${cpu_headers}
  VERBATIM)
add_custom_target(stand_in_support_kernels ALL DEPENDS ${precompiled})
add_dependencies(stand_in stand_in_support_kernels)
