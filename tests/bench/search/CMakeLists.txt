file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(bench_search EXCLUDE_FROM_ALL ${sources} ../../tuner/search/rig.cpp)
target_link_libraries(bench_search PRIVATE gputune_search gputune_replay)
set_target_properties(bench_search PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench)
