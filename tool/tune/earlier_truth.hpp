#pragma once

#include "profiler/client/examiner.hpp"
#include "tool/session/subject.hpp"

namespace gputune {

/// Whether the stored trials were verified against a default that computes something else than today's. A job's
/// fingerprint cannot tell where some buffers have an `expect` and the kernel also changes a filled one in place, since
/// only a launch shows that this is no input. Unless today's default is known to work, it costs one launch.
bool had_another_truth(const std::vector<Trial>& earlier, const Subject& subject, const Store& store,
                       Examiner& examiner, Station& station);

} // namespace gputune
