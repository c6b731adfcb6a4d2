#pragma once

// One case of a job, as `run` runs it.

#include "tool/schedule/outcome.hpp"

namespace gputune {

enum class SplitChoice : std::uint8_t { stored, fresh, even };

struct RunSettings {
    std::int64_t iterations = 1;
    std::int64_t verify_every = 1;
    SplitChoice split = SplitChoice::stored;
    std::string store_path;
    bool wants_outputs = false;
};

/// Verifies it against the job's truth, and times it. A nearest match that fails gives way to the default.
/// Throws NegativeAnswer.
Measurement verify_chosen(ChosenJob& job, const std::function<void(MeasureRequest&)>& adjust);

/// The fields that every run has, and what `run` adds to them. A NegativeAnswer becomes the outcome's failure.
Outcome outcome_of(const ChosenJob& job, const std::function<void(Outcome&)>& run);

/// The buffers that the kernel changed, out of contents for each.
std::vector<Buffer> changed_buffers(const Variant& variant, const std::vector<Blob>& contents);

/// Every iteration from the same inputs, on one device.
Outcome run_alone(const BoundJob& job, Station& station, const RunSettings& settings);
/// Through the host, which joins the devices' parts and hands on what `feeds` names.
Outcome run_balanced(const BoundJob& job, const Devices& devices, const RunSettings& settings);

} // namespace gputune
