#pragma once

// The keys that each part of a job's file may have. job.schema.json lists the same ones.

#include <string>
#include <vector>

namespace gputune {

enum class JobSection : unsigned char {
    job,
    reference,
    step,
    parameter,
    argument,
    buffer,
    symbol,
    data,
    verify,
    tolerance,
    prepare,
    work,
    /// Parts of the above.
    program,
    launch,
};

std::vector<std::string> keys_of(JobSection section);

} // namespace gputune
