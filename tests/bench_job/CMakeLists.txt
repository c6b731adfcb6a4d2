add_executable(bench_job EXCLUDE_FROM_ALL main.cpp)
target_link_libraries(bench_job PRIVATE gputune_job)
set_target_properties(bench_job PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec/gputune)
