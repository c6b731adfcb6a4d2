gputune_library(gputune_job gputune_expression gputune_device COLD)
foreach(folder expression read resolve)
  add_subdirectory(${folder})
endforeach()

configure_file(job.schema.json ${PROJECT_BINARY_DIR}/share/gputune/job.schema.json COPYONLY)
install(FILES job.schema.json DESTINATION share/gputune)
