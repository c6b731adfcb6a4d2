#include "profiler/job/read/job_keys.hpp"

namespace gputune {
namespace {

std::vector<std::string> extend(JobSection base, const std::vector<std::string>& more) {
    std::vector<std::string> keys = keys_of(base);
    keys.insert(keys.end(), more.begin(), more.end());
    return keys;
}

} // namespace

std::vector<std::string> keys_of(JobSection section) {
    switch (section) {
    case JobSection::job:
        return extend(JobSection::reference, {"name", "constants", "cases", "parameters", "default", "constraints",
                                              "reference", "tolerance", "prepare", "objective", "work", "streams"});
    case JobSection::reference: return extend(JobSection::step, {"buffers", "steps"});
    case JobSection::step: return extend(JobSection::program, keys_of(JobSection::launch));
    case JobSection::program: return {"source", "defines", "include", "options", "compiler", "symbols"};
    case JobSection::launch: return {"kernel", "block", "grid", "shared", "arguments", "repeat", "swap"};
    case JobSection::parameter: return {"values", "macro"};
    case JobSection::argument: return extend(JobSection::buffer, {"value", "fields", "buffer"});
    case JobSection::buffer:
        return {"name", "type", "size", "fill", "expect", "verify", "tolerance", "per_block", "halo", "merge", "feeds"};
    case JobSection::symbol: return {"name", "type", "size", "fill", "value", "expect", "verify", "tolerance"};
    case JobSection::data: return {"random", "normal", "file"};
    case JobSection::verify: return {"as"};
    case JobSection::tolerance: return {"relative", "absolute", "rms"};
    case JobSection::prepare: return {"command", "inputs", "timeout"};
    case JobSection::work: break;
    }
    return {"flops", "bytes"};
}

} // namespace gputune
