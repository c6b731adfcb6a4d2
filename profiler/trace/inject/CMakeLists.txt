gputune_library(gputune_trace_inject gputune_trace_reader gputune_counters)

# It lives in other people's programs, which may bring an older C++ library or another fmt, so it carries its own.
add_library(gputune-trace MODULE main.cpp)
target_compile_definitions(gputune-trace PRIVATE FMT_HEADER_ONLY)
target_link_libraries(gputune-trace PRIVATE gputune_trace_inject)
target_link_options(gputune-trace PRIVATE -static-libstdc++
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map,-z,nodelete)
# A sanitiser's functions come from the program.
if(NOT sanitised)
  target_link_options(gputune-trace PRIVATE LINKER:-z,defs)
endif()
gputune_ship(gputune-trace lib/gputune)
