# Deliberate differences from reference.log that recur on many lines.

# The kernel that compares takes a larger Comparison.
/gputune_support_compare/s/arguments 56 8$/arguments 128 8/

# It writes a larger Difference for each block: 184 bytes in place of 48, and the job needs room for 66 of them.
s/\b3168\b/12144/g
/from device\[12144\]/s/bytes 48 /bytes 184 /
