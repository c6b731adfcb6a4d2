# How every target of the project is declared.

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")

string(REGEX MATCH -fsanitize sanitised "${CMAKE_CXX_FLAGS}")

# Designated initialisers leave fields to their defaults on purpose.
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers $<$<BOOL:${GPUTUNE_WERROR}>:-Werror>)
# GCC takes each file of a unity build for a header, where such a field would be a fault.
add_compile_options($<$<AND:$<BOOL:${CMAKE_UNITY_BUILD}>,$<COMPILE_LANG_AND_ID:CXX,GNU>>:-Wno-subobject-linkage>)
# GCC spends a tenth of its time collecting garbage from a heap that it starts at 128 MB. The lint build,
# which has no precompiled headers, is read by clang-tidy, and that does not know the option.
if(NOT CMAKE_DISABLE_PRECOMPILE_HEADERS)
  add_compile_options($<$<COMPILE_LANG_AND_ID:CXX,GNU>:--param=ggc-min-heapsize=800000>)
endif()
# RPATH, unlike RUNPATH, also serves the libraries that the bundled libraries need.
add_link_options(LINKER:--as-needed,--disable-new-dtags)

# find_package for an optional part of the build, whose switch is ON, OFF or AUTO.
macro(gputune_find_optional switch)
  if(${switch} STREQUAL "AUTO")
    find_package(${ARGN} QUIET)
  elseif(${switch})
    find_package(${ARGN} REQUIRED)
  endif()
endmacro()

# Compiles a target as `hot` code, at the build's own level, as `cold` code, at -O1, or as a `test`, at -O0. Cold code
# waits for compilers, devices and files, so optimising it further only slows the build. Each kind has a precompiled
# header of its own, because GCC cannot use one at another level.
function(gputune_compile_as target kind)
  if(NOT TARGET gputune_pch_${kind})
    file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/pch.cpp CONTENT "")
    add_library(gputune_pch_${kind} OBJECT ${PROJECT_BINARY_DIR}/pch.cpp)
    target_link_libraries(gputune_pch_${kind} PRIVATE fmt::fmt nlohmann_json::nlohmann_json)
    target_precompile_headers(gputune_pch_${kind} PRIVATE <algorithm> <chrono> <deque> <filesystem> <fstream>
      <functional> <future> <map> <random> <set> <span> <sstream> <variant> <fmt/format.h> <nlohmann/json.hpp>)
    target_compile_options(gputune_pch_${kind} PRIVATE ${gputune_${kind}_options})
  endif()
  # A program would get -fPIE, which the header was not compiled with.
  target_compile_options(${target} PRIVATE -fPIC ${gputune_${kind}_options})
  target_precompile_headers(${target} REUSE_FROM gputune_pch_${kind})
endfunction()
set(gputune_cold_options $<$<CONFIG:Release>:-O1>)
set(gputune_test_options -O0)

# A static library of the .cpp files in the calling folder, but for main.cpp, and what it links.
#   COLD     as above
#   FOLDERS  subfolders whose files it has too
function(gputune_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "COLD" "" "FOLDERS")
  list(TRANSFORM arg_FOLDERS APPEND /*.cpp)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp ${arg_FOLDERS})
  list(FILTER sources EXCLUDE REGEX "main\\.cpp$")
  add_library(${name} STATIC ${sources})
  target_include_directories(${name} PUBLIC ${PROJECT_SOURCE_DIR})
  target_link_libraries(${name} PUBLIC ${arg_UNPARSED_ARGUMENTS})
  if(arg_COLD)
    gputune_compile_as(${name} cold)
  elseif(arg_UNPARSED_ARGUMENTS)
    gputune_compile_as(${name} hot)
  endif()
endfunction()

# Puts a program or shared library in the same folder of the build tree and of an installed one.
function(gputune_ship target folder)
  file(RELATIVE_PATH to_bundled /${folder} /lib/gputune)
  set_target_properties(${target} PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${folder}
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${folder}
    INSTALL_RPATH "$ORIGIN/${to_bundled};$ORIGIN/${to_bundled}/..")
  install(TARGETS ${target} RUNTIME_DEPENDENCY_SET bundled DESTINATION ${folder} ${ARGN})
endfunction()

# Makes a folder of the source tree share/gputune/<name>, in the build tree and in an installed one.
function(gputune_share folder name)
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/gputune)
  file(CREATE_LINK ${folder} ${PROJECT_BINARY_DIR}/share/gputune/${name} SYMBOLIC)
  install(DIRECTORY ${folder}/ DESTINATION share/gputune/${name} USE_SOURCE_PERMISSIONS ${ARGN})
endfunction()

# Gives a target `gputune::embedded::<name>`, a std::string_view of a file's bytes, in "embedded/<name>.hpp".
function(gputune_embed target name file)
  cmake_path(ABSOLUTE_PATH file)
  set(stem ${CMAKE_CURRENT_BINARY_DIR}/generated/embedded/${name})
  configure_file(${PROJECT_SOURCE_DIR}/cmake/embedded.hpp.in ${stem}.hpp @ONLY)
  configure_file(${PROJECT_SOURCE_DIR}/cmake/embedded.c.in ${stem}.c @ONLY)
  set_source_files_properties(${stem}.c PROPERTIES OBJECT_DEPENDS ${file} SKIP_UNITY_BUILD_INCLUSION ON
    SKIP_PRECOMPILE_HEADERS ON)
  target_sources(${target} PRIVATE ${stem}.c)
  target_include_directories(${target} SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)
endfunction()
