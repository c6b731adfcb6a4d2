gputune_library(gputune_expression gputune_base)
# The loops over a batch are the whole cost of a large fill, and GCC 12 unswitches and vectorises them only at -O3.
set_source_files_properties(column.cpp fill.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON
  COMPILE_OPTIONS $<$<CONFIG:Release>:-O3>)
