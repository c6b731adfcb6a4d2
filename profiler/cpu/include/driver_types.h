// gputune/prelude.h, which every kernel gets, has all of this that device code can use.
