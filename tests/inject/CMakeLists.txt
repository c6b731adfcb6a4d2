if(NOT TARGET gputune-trace)
  return()
endif()

add_library(mock_cupti SHARED mock/mock.cpp)
target_include_directories(mock_cupti PUBLIC ${PROJECT_SOURCE_DIR})
target_include_directories(mock_cupti SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
set_target_properties(mock_cupti PROPERTIES OUTPUT_NAME cupti SOVERSION ${CUDAToolkit_VERSION_MAJOR})
add_executable(mock_program mock/program.cpp)
target_link_libraries(mock_program PRIVATE mock_cupti)

gputune_tests(inject LINK gputune_trace_inject)
target_compile_definitions(test_inject PRIVATE MOCK_PROGRAM="$<TARGET_FILE:mock_program>")
add_dependencies(test_inject mock_program gputune-trace)
