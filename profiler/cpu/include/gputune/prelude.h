// What CUDA gives a kernel without any #include. It includes no header of the C or C++ library, which would triple the
// time that a plain kernel takes to compile, but it agrees with them all.
#pragma once

#include <gputune/primitives.h>

#include <gputune/vector_types.h>

#include <gputune/atomics.h>
#include <gputune/intrinsics.h>
#include <gputune/math.h>
#include <gputune/runtime_types.h>
#include <gputune/warp.h>
