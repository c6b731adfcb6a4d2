gputune_library(gputune_client gputune_job_resolve gputune_protocol ${CMAKE_DL_LIBS} COLD)
