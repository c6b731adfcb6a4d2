# libgputune, and all that another project needs in order to use it.

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(gputune_api SHARED ${sources})
target_include_directories(gputune_api PUBLIC include)
target_compile_definitions(gputune_api PRIVATE GPUTUNE_VERSION="${PROJECT_VERSION}")
target_link_libraries(gputune_api PRIVATE gputune_balancer gputune_bandit gputune_select ${CMAKE_DL_LIBS})
gputune_compile_as(gputune_api hot)
target_link_options(gputune_api PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(gputune_api PROPERTIES
  OUTPUT_NAME gputune VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
gputune_ship(gputune_api lib)
install(DIRECTORY include/ DESTINATION include)
gputune_share(${CMAKE_CURRENT_SOURCE_DIR}/example example)

# A project that has this one as a subdirectory gets the names that find_package gives.
add_library(gputune::gputune ALIAS gputune_api)
cmake_language(DEFER DIRECTORY ${PROJECT_SOURCE_DIR}/tool CALL add_executable gputune::cli ALIAS gputune)
include(package/gputune-use-best.cmake)

# The build tree has the layout of an installed one, so the same package files serve both.
include(CMakePackageConfigHelpers)
set(package ${PROJECT_BINARY_DIR}/lib/cmake/gputune)
write_basic_package_version_file(${package}/gputune-config-version.cmake COMPATIBILITY SameMinorVersion)
configure_file(package/gputune-config.cmake.in ${package}/gputune-config.cmake @ONLY)
configure_file(package/gputune-use-best.cmake ${package}/gputune-use-best.cmake COPYONLY)
configure_file(package/gputune.pc.in ${PROJECT_BINARY_DIR}/lib/pkgconfig/gputune.pc @ONLY)
file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/include ${PROJECT_BINARY_DIR}/include SYMBOLIC)
install(DIRECTORY ${PROJECT_BINARY_DIR}/lib/cmake ${PROJECT_BINARY_DIR}/lib/pkgconfig DESTINATION lib)
