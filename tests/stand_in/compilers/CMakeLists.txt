foreach(library nvrtc nvJitLink)
  find_library(GPUTUNE_REAL_${library} NAMES ${library} lib${library}.so.${major} HINTS ${CUDAToolkit_LIBRARY_DIR} REQUIRED)
  file(MAKE_DIRECTORY ${folder}/toolkit/lib)
  file(CREATE_LINK ${CMAKE_CURRENT_BINARY_DIR}/libstand_in_nvrtc.so ${folder}/toolkit/lib/lib${library}.so.${major} SYMBOLIC)
endforeach()

add_library(stand_in_nvrtc MODULE nvrtc.cpp)
target_link_libraries(stand_in_nvrtc PRIVATE stand_in_common ${CMAKE_DL_LIBS}
  -Wl,--push-state,--no-as-needed ${GPUTUNE_REAL_nvrtc} ${GPUTUNE_REAL_nvJitLink} -Wl,--pop-state)

add_executable(stand_in_nvcc nvcc.cpp)
target_link_libraries(stand_in_nvcc PRIVATE stand_in_common)
target_compile_definitions(stand_in_nvcc PRIVATE REAL_NVCC="${CUDAToolkit_NVCC_EXECUTABLE}")
set_target_properties(stand_in_nvcc PROPERTIES OUTPUT_NAME nvcc RUNTIME_OUTPUT_DIRECTORY ${folder}/toolkit/bin)

add_dependencies(stand_in stand_in_nvrtc stand_in_nvcc)
