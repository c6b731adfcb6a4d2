gputune_library(gputune_db gputune_base)
target_link_libraries(gputune_db PRIVATE SQLiteCpp)
gputune_embed(gputune_db schema_1 migrations/1.sql)
gputune_embed(gputune_db schema_2 migrations/2.sql)
