gputune_library(gputune_cpu_runtime gputune_device gputune_llvm Threads::Threads ${CMAKE_DL_LIBS})
