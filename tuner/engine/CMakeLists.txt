gputune_library(gputune_engine gputune_client gputune_job_read gputune_select gputune_space)
foreach(folder select best profile compare report run tune)
  add_subdirectory(${folder})
endforeach()
