# A wrapper has a name of its own, since it loads the real library. The stand-in's toolkit has it under the real one's.
file(MAKE_DIRECTORY ${folder}/toolkit/lib)
foreach(library nvrtc nvJitLink)
  string(TOLOWER ${library} name)
  set(real_name lib${library}.so.${major})
  add_library(stand_in_${name} SHARED ${name}.cpp)
  target_link_libraries(stand_in_${name} PRIVATE stand_in_common ${CMAKE_DL_LIBS}
    -Wl,--push-state,--no-as-needed ${GPUTUNE_REAL_${name}} -Wl,--pop-state)
  file(CREATE_LINK ${CMAKE_CURRENT_BINARY_DIR}/libstand_in_${name}.so ${folder}/toolkit/lib/${real_name} SYMBOLIC)
endforeach()
target_link_libraries(stand_in_nvjitlink PRIVATE stand_in_nvrtc)

add_executable(stand_in_nvcc nvcc.cpp)
target_link_libraries(stand_in_nvcc PRIVATE stand_in_common)
target_compile_definitions(stand_in_nvcc PRIVATE REAL_NVCC="${CUDAToolkit_NVCC_EXECUTABLE}")
set_target_properties(stand_in_nvcc PROPERTIES OUTPUT_NAME nvcc RUNTIME_OUTPUT_DIRECTORY ${folder}/toolkit/bin)

add_dependencies(stand_in stand_in_nvrtc stand_in_nvjitlink stand_in_nvcc)
