cmake_policy(PUSH)
cmake_policy(VERSION 3.20)

# A project that builds for a GPU takes a winner that was timed on the CPU only if it asks for one. This runs at the
# end, since CUDA may be enabled after gputune_use_best.
function(gputune_choose_device target)
  get_property(languages GLOBAL PROPERTY ENABLED_LANGUAGES)
  get_property(packages GLOBAL PROPERTY PACKAGES_FOUND)
  if("CUDA" IN_LIST languages OR "CUDAToolkit" IN_LIST packages)
    set_property(TARGET ${target} PROPERTY GPUTUNE_DEVICE_OPTION --device cuda)
  endif()
endfunction()

# gputune_use_best(<target> <job> [DEVICE <name>] [SET <name=value>...] [NEAREST] [NAMESPACE <name>]
#                  [SOURCES <file>... | NO_MACROS])
#
# Builds the target with the configuration in the job's lock file. The target can include "<job>_tuned.hpp", and its
# sources, or only SOURCES, are compiled with the job's macros. The build needs no GPU and no store. It fails when the
# lock is stale or lacks this device or size, unless NEAREST accepts a configuration that was not verified.
function(gputune_use_best target job)
  cmake_parse_arguments(PARSE_ARGV 2 arg "NEAREST;NO_MACROS" "DEVICE;NAMESPACE" "SET;SOURCES")
  if(arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "gputune_use_best does not understand: ${arg_UNPARSED_ARGUMENTS}")
  endif()
  cmake_path(ABSOLUTE_PATH job)
  cmake_path(GET job STEM LAST_ONLY stem)
  set(folder "${CMAKE_CURRENT_BINARY_DIR}/gputune-best/${target}")
  file(MAKE_DIRECTORY "${folder}")

  set(options --from-lock)
  foreach(option DEVICE NAMESPACE SET)
    string(TOLOWER "--${option}" flag)
    foreach(value IN LISTS arg_${option})
      list(APPEND options ${flag} "${value}")
    endforeach()
  endforeach()
    if(NOT arg_DEVICE)
    list(APPEND options "$<TARGET_PROPERTY:${target},GPUTUNE_DEVICE_OPTION>")
    cmake_language(EVAL CODE "cmake_language(DEFER DIRECTORY [[${CMAKE_SOURCE_DIR}]] CALL gputune_choose_device ${target})")
  endif()
  if(arg_NEAREST)
    list(APPEND options --nearest)
  endif()

  set(header "${folder}/${stem}_tuned.hpp")
  set(macros "${folder}/${stem}_macros.h")
  set(formats header)
  if(NOT arg_NO_MACROS)
    list(APPEND formats macros)
  endif()
  foreach(format IN LISTS formats)
    add_custom_command(OUTPUT "${${format}}"
      COMMAND gputune::cli best "${job}" ${options} --format ${format} -o "${${format}}" --depfile "${${format}}.d"
      DEPENDS gputune::cli "${job}" DEPFILE "${${format}}.d" COMMENT "Reading the best configuration of ${stem}" VERBATIM
      COMMAND_EXPAND_LISTS)
    target_sources(${target} PRIVATE "${${format}}")
  endforeach()
  target_include_directories(${target} PRIVATE "${folder}")

  if(arg_SOURCES)
    set_property(SOURCE ${arg_SOURCES} APPEND PROPERTY COMPILE_OPTIONS -include "${macros}")
  elseif(NOT arg_NO_MACROS)
    target_compile_options(${target} PRIVATE "SHELL:-include \"${macros}\"")
  endif()
endfunction()

cmake_policy(POP)
