find_package(doctest REQUIRED)

add_subdirectory(support)

# What the tests labelled `unit` need: all that run no kernel.
add_custom_target(unit_tests DEPENDS gputune $<TARGET_NAME_IF_EXISTS:gputune-worker-cuda>)

# A doctest program of the .cpp files in the calling folder. Each file is one CTest test, named by its path.
#   LINK  the libraries under test
#   CPU   the tests run kernels on the CPU device
#   GPU   the tests run kernels on a GPU, under the label `gpu`, and are skipped where there is none
# With both, each runs on both: test_device() says which.
function(gputune_tests)
  cmake_parse_arguments(PARSE_ARGV 0 arg "CPU;GPU" "" "LINK")
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  file(RELATIVE_PATH name ${PROJECT_SOURCE_DIR}/tests ${CMAKE_CURRENT_SOURCE_DIR})
  string(REPLACE / _ program test_${name})
  add_executable(${program} ${sources})
  target_link_libraries(${program} PRIVATE gputune_test_support ${arg_LINK})
  gputune_compile_as(${program} test)
  set_target_properties(${program} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec/gputune)
  if(arg_GPU AND GPUTUNE_INSTALL_GPU_TESTS)
    gputune_ship(${program} libexec/gputune)
  endif()

  list(FILTER sources INCLUDE REGEX "_test\\.cpp$")
  foreach(source ${sources})
    cmake_path(GET source STEM stem)
    string(REGEX REPLACE "_test$" "" test ${name}/${stem})
    set(filter --source-file=*/${stem}.cpp)
    if(NOT arg_GPU OR arg_CPU)
      add_test(NAME ${test} COMMAND ${program} ${filter})
      set_tests_properties(${test} PROPERTIES TIMEOUT 600 SKIP_RETURN_CODE 77 SKIP_REGULAR_EXPRESSION "test cases: +0 ")
      if(arg_CPU)
        set_tests_properties(${test} PROPERTIES ENVIRONMENT GPUTUNE_TEST_DEVICE=cpu)
      else()
        set_tests_properties(${test} PROPERTIES LABELS unit)
        add_dependencies(unit_tests ${program})
      endif()
    endif()
    if(arg_GPU)
      add_test(NAME gpu/${test} COMMAND ${program} ${filter})
      set_tests_properties(gpu/${test} PROPERTIES
        TIMEOUT 300 SKIP_RETURN_CODE 77 SKIP_REGULAR_EXPRESSION "test cases: +0 "
        LABELS gpu RESOURCE_LOCK gpu ENVIRONMENT GPUTUNE_TEST_DEVICE=cuda:0)
      set_property(GLOBAL APPEND_STRING PROPERTY gputune_gpu_tests "gpu_test(${test} ${program} ${filter})\n")
    endif()
  endforeach()
endfunction()

# The folders mirror those of the source. One named `program` tests that part through the built program.
file(GLOB_RECURSE folders CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */CMakeLists.txt)
list(FILTER folders EXCLUDE REGEX "^(support/|data/|stand_in/.*/|CMakeLists)")
foreach(folder ${folders})
  cmake_path(GET folder PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()

if(GPUTUNE_INSTALL_GPU_TESTS)
  gputune_share(${CMAKE_CURRENT_SOURCE_DIR}/data test-data)
  get_property(gpu_tests GLOBAL PROPERTY gputune_gpu_tests)
  configure_file(support/installed_tests.cmake.in installed/CTestTestfile.cmake @ONLY)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/installed/CTestTestfile.cmake DESTINATION libexec/gputune)
else()
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/gputune)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/data ${PROJECT_BINARY_DIR}/share/gputune/test-data SYMBOLIC)
endif()
