gputune_library(gputune_client gputune_protocol ${CMAKE_DL_LIBS} $<TARGET_NAME_IF_EXISTS:gputune_job>)
