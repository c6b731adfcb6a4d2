# Two programs that use gputune's results. Copy this folder, then:
#   gputune tune scale.yaml && gputune best scale.yaml --lock
#   cmake -B build -DCMAKE_PREFIX_PATH=<where gputune is installed> && cmake --build build
#   build/show_best scale && build/scale_app
# If it was tuned with no GPU, add -DSCALE_DEVICE=cpu to the first cmake command.
cmake_minimum_required(VERSION 3.24)
project(gputune_example LANGUAGES C CXX)

if(NOT TARGET gputune::gputune)
  find_package(gputune REQUIRED)
endif()

add_executable(show_best show_best.c)
target_link_libraries(show_best PRIVATE gputune::gputune)

include(CheckLanguage)
check_language(CUDA)
if(CMAKE_CUDA_COMPILER AND EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/scale.lock)
  enable_language(CUDA)
  add_executable(scale_app scale_app.cu)
  target_link_libraries(scale_app PRIVATE gputune::gputune)
  set(SCALE_DEVICE cuda CACHE STRING "Whose winner to build with")
  gputune_use_best(scale_app scale.yaml DEVICE ${SCALE_DEVICE})
else()
  message(STATUS "Not building scale_app, which needs nvcc and scale.lock")
endif()
