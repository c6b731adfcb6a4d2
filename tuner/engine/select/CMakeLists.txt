# libgputune links this, so it must need nothing that reads a job's file.
gputune_library(gputune_select gputune_db gputune_job COLD)
