#pragma once

#include "tool/best/choice.hpp"

namespace gputune {

/// Verifies an exact match that only a version before 0.2.0 has passed, since those could pass a wrong kernel. Returns
/// why it cannot be trusted, as a sentence for the user. `device` is the --device that has the subject's device.
std::optional<std::string> objection_to(const Choice& choice, const Subject& subject, const std::string& device,
                                        const CommonOptions& options);

} // namespace gputune
