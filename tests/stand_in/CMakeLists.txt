# README.md describes the stand-in.
if(NOT TARGET gputune-worker-cuda)
  return()
endif()

set(folder ${CMAKE_CURRENT_BINARY_DIR})
set(major ${CUDAToolkit_VERSION_MAJOR})
cmake_path(GET CUDAToolkit_BIN_DIR PARENT_PATH real_toolkit)
# The time goes in the kernels, so optimising the code around them would only slow the build.
add_compile_options(-O0)

add_library(stand_in_common STATIC common/call_log.cpp common/cubin_symbols.cpp common/module_source.cpp)
target_link_libraries(stand_in_common PUBLIC gputune_protocol)
target_include_directories(stand_in_common SYSTEM PUBLIC ${CUDAToolkit_INCLUDE_DIRS})

file(GLOB driver_sources CONFIGURE_DEPENDS driver/*.cpp)
add_library(stand_in_driver SHARED ${driver_sources})
target_link_libraries(stand_in_driver PRIVATE stand_in_common ${CMAKE_DL_LIBS})
target_compile_definitions(stand_in_driver PRIVATE CUPTI_SONAME="libcupti.so.${major}")
set_target_properties(stand_in_driver PROPERTIES OUTPUT_NAME cuda SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY ${folder}/driver)

add_library(stand_in_cupti SHARED cupti/cupti.cpp)
target_link_libraries(stand_in_cupti PRIVATE stand_in_common)
set_target_properties(stand_in_cupti PROPERTIES
  OUTPUT_NAME cupti SOVERSION ${major} LIBRARY_OUTPUT_DIRECTORY ${folder}/toolkit/lib)
add_executable(stand_in_traced_program cupti/traced_program.cpp)
target_include_directories(stand_in_traced_program PRIVATE ${PROJECT_SOURCE_DIR})
target_include_directories(stand_in_traced_program SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
target_link_libraries(stand_in_traced_program PRIVATE stand_in_cupti ${CMAKE_DL_LIBS})

add_custom_target(stand_in)
add_dependencies(stand_in stand_in_driver stand_in_cupti stand_in_traced_program gputune gputune-worker-cuda)
add_library(stand_in_paths INTERFACE)
target_compile_definitions(stand_in_paths INTERFACE WITH_STAND_IN="${folder}/with-stand-in"
  STAND_IN_DRIVER="$<TARGET_FILE:stand_in_driver>" MOCK_PROGRAM="$<TARGET_FILE:stand_in_traced_program>")

add_subdirectory(refusals)

# All the rest is for running kernels, which needs the CPU device and the libraries that are wrapped.
find_library(GPUTUNE_REAL_nvrtc libnvrtc.so.${major} HINTS ${CUDAToolkit_LIBRARY_DIR})
find_library(GPUTUNE_REAL_nvjitlink libnvJitLink.so.${major} HINTS ${CUDAToolkit_LIBRARY_DIR})
set(executor "")
if(TARGET gputune_cpu_compiler AND GPUTUNE_REAL_nvrtc AND GPUTUNE_REAL_nvjitlink)
  set(executor ${PROJECT_BINARY_DIR}/libexec/gputune/stand_in_executor)
  add_subdirectory(compilers)
  add_subdirectory(executor)
  add_subdirectory(program)

  # Tests that are written for a GPU, run once more on the stand-in.
  foreach(test stand_in/refusals/refusals tool/tune/kernels tool/tune/verification tool/tune/output_kinds
          profiler/job/program/inputs tool/schedule/run tool/schedule/split tool/schedule/streams)
    cmake_path(GET test PARENT_PATH program)
    string(REPLACE / _ program ${program})
    cmake_path(GET test FILENAME stem)
    string(REPLACE stand_in/ "" test ${test})
    add_test(NAME stand_in/${test} COMMAND ${folder}/with-stand-in GPUTUNE_TEST_DEVICE=cuda:0
      $<TARGET_FILE:test_${program}> --source-file=*/${stem}_test.cpp)
    set_tests_properties(stand_in/${test} PROPERTIES TIMEOUT 600 FAIL_REGULAR_EXPRESSION "test cases: +0 ")
  endforeach()
endif()
configure_file(with-stand-in.in with-stand-in @ONLY)
