gputune_library(gputune_init gputune_job_read gputune_job_resolve COLD)

set(completion ${PROJECT_BINARY_DIR}/share/bash-completion/completions/gputune)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/bash-completion/completions)
add_custom_command(OUTPUT ${completion} COMMAND gputune completion > ${completion} DEPENDS gputune)
add_custom_target(gputune_completion ALL DEPENDS ${completion})
install(FILES ${completion} DESTINATION share/bash-completion/completions)
