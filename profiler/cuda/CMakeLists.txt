if(NOT CUDAToolkit_FOUND OR NOT CUDAToolkit_NVCC_EXECUTABLE)
  message(STATUS "No CUDA toolkit: building without the CUDA device")
  return()
endif()

add_subdirectory(runtime)
add_subdirectory(counters)

# Built now, for every architecture, so that no run waits for a compiler before it can verify.
set(fatbin ${CMAKE_CURRENT_BINARY_DIR}/support_kernels.fatbin)
add_custom_command(OUTPUT ${fatbin}
  COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} -fatbin -arch=all-major -std=c++17 -Wno-deprecated-gpu-targets
          -I${PROJECT_SOURCE_DIR} ${CMAKE_CURRENT_SOURCE_DIR}/support_kernels.cu -o ${fatbin}
  DEPENDS support_kernels.cu ../device/comparison.hpp ../device/element_error.hpp ../base/scalar.hpp
  VERBATIM)

gputune_library(gputune_cuda gputune_device gputune_cuda_runtime gputune_counters COLD)
gputune_embed(gputune_cuda support_kernels ${fatbin})

add_executable(gputune-worker-cuda main.cpp)
target_link_libraries(gputune-worker-cuda PRIVATE gputune_cuda gputune_measure)
gputune_ship(gputune-worker-cuda libexec/gputune)
