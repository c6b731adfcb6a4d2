foreach(folder output best report check profile schedule tune init api)
  add_subdirectory(${folder})
endforeach()

# What gputune and gputune-mpi have in common. Commands register themselves, so an archive would leave tune.cpp out.
set(shared_sources main.cpp command_line.cpp tune.cpp launch/launcher.cpp)
add_library(gputune_front OBJECT ${shared_sources})
target_link_libraries(gputune_front PUBLIC gputune_tune PRIVATE CLI11::CLI11)
set_source_files_properties(command_line.cpp PROPERTIES COMPILE_DEFINITIONS GPUTUNE_VERSION="${PROJECT_VERSION}")

file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp)
list(REMOVE_ITEM sources ${shared_sources})
add_executable(gputune ${sources} launch/hand_over.cpp)
target_link_libraries(gputune PRIVATE
  gputune_best gputune_check gputune_front gputune_init gputune_profile gputune_report gputune_runs)
gputune_ship(gputune bin)

if(TARGET gputune_mpi)
  add_executable(gputune-mpi launch/with_mpi.cpp)
  target_link_libraries(gputune-mpi PRIVATE gputune_front gputune_mpi)
  gputune_ship(gputune-mpi libexec/gputune)
endif()
