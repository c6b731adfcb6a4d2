#pragma once

#include "profiler/protocol/messages.hpp"

namespace gputune::gate {

/// A broken edit agrees with itself, so what has no `expect` is held to the baseline's output. This is the request
/// that does so, or nothing where every buffer has a truth of its own. Throws InputError where the two cannot be
/// matched up.
std::optional<MeasureRequest> cross_check(const Variant& now, const Variant& before);

/// The buffers that both have, and that start with other contents.
std::vector<std::string> changed_inputs(const Variant& now, const Variant& before);

} // namespace gputune::gate
