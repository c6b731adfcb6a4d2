foreach(folder report init api)
  add_subdirectory(${folder})
endforeach()

# All that gputune and gputune-mpi have in common. Commands register themselves, so an archive would leave them out.
file(GLOB sources CONFIGURE_DEPENDS *.cpp best/*.cpp check/*.cpp output/*.cpp profile/*.cpp schedule/*.cpp tune/*.cpp)
list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
add_library(gputune_commands OBJECT ${sources} launch/launcher.cpp)
target_link_libraries(gputune_commands PUBLIC gputune_init gputune_report PRIVATE CLI11::CLI11)
target_compile_definitions(gputune_commands PRIVATE GPUTUNE_VERSION="${PROJECT_VERSION}")
gputune_compile_as(gputune_commands cold)

add_executable(gputune main.cpp launch/hand_over.cpp)
target_link_libraries(gputune PRIVATE gputune_commands)
gputune_compile_as(gputune cold)
gputune_ship(gputune bin)

if(TARGET gputune_mpi)
  add_executable(gputune-mpi main.cpp launch/with_mpi.cpp)
  target_link_libraries(gputune-mpi PRIVATE gputune_commands gputune_mpi)
  gputune_compile_as(gputune-mpi cold)
  gputune_ship(gputune-mpi libexec/gputune)
endif()
