if(NOT TARGET gputune-trace)
  return()
endif()

add_library(mock_cupti SHARED mock/mock.cpp)
target_include_directories(mock_cupti PUBLIC ${PROJECT_SOURCE_DIR})
target_include_directories(mock_cupti SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
set_target_properties(mock_cupti PROPERTIES OUTPUT_NAME cupti SOVERSION ${CUDAToolkit_VERSION_MAJOR})
add_executable(mock_program mock/program.cpp)
target_link_libraries(mock_program PRIVATE mock_cupti)

# The driver twice: with that CUPTI loaded beside it, and with none.
foreach(name mock_driver mock_lone_driver)
  add_library(${name} SHARED mock/driver.cpp)
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR})
  target_include_directories(${name} SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
  # Its functions leave out the parameters that they ignore, which UBSan would report.
  target_compile_options(${name} PRIVATE -fno-sanitize=all)
  set_target_properties(${name} PROPERTIES OUTPUT_NAME cuda SOVERSION 1 CXX_VISIBILITY_PRESET default
    LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/${name})
endforeach()
target_compile_definitions(mock_driver PRIVATE WITH_CUPTI)
target_link_libraries(mock_driver PRIVATE mock_cupti)

gputune_tests(LINK gputune_trace_inject)
target_compile_definitions(test_inject PRIVATE MOCK_PROGRAM="$<TARGET_FILE:mock_program>"
  MOCK_DRIVER="$<TARGET_FILE_DIR:mock_driver>" MOCK_LONE_DRIVER="$<TARGET_FILE_DIR:mock_lone_driver>")
add_dependencies(test_inject mock_program mock_driver mock_lone_driver gputune-trace gputune-worker-cuda)
