#pragma once

#include "tuner/engine/run/run.hpp"
#include "tuner/engine/run/schedule.hpp"

namespace gputune {

std::string run_text(const RunResult& result, const Devices& devices, const RunRequest& request);
Json run_json(const RunResult& result);

std::string together_text(const TogetherResult& result, const Workload& workload, const Devices& devices);
std::string placed_text(const PlacedResult& result, const Workload& workload, const Devices& devices);

} // namespace gputune
