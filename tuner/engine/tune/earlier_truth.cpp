#include "tuner/engine/tune/stored_search.hpp"

#include "tuner/engine/selection.hpp"

#include <algorithm>
#include <map>

namespace gputune {
namespace {

/// A failed `expect` says nothing about the default, and a configuration with a data race may pass next time.
bool disagreed_with_default(const Trial& trial) {
    return trial.cause == Cause::differs_from_reference;
}

/// A trial whose result would show that the default's output has changed. Null if none is needed or none exists.
const Trial* find_witness(const std::vector<Trial>& earlier, const JobCase& job_case) {
    std::map<std::string, const Trial*> latest;
    for (const Trial& trial : earlier) {
        latest[to_string(trial.config)] = &trial;
    }
    const auto usual = latest.find(to_string(job_case.default_config));
    if (usual != latest.end() && (usual->second->status == Status::ok || usual->second->status == Status::wrong)) {
        return disagreed_with_default(*usual->second) ? usual->second : nullptr;
    }
    for (const Status status : {Status::ok, Status::wrong}) {
        for (const auto& [text, trial] : latest) {
            if (trial->status == status && (status == Status::ok || disagreed_with_default(*trial)) &&
                job_case.space.holds(trial->config)) {
                return trial;
            }
        }
    }
    return nullptr;
}

} // namespace

bool had_another_truth(const std::vector<Trial>& earlier, const JobCase& job_case, const Store& store,
                       Executor& executor) {
    Verifier& verifier = *job_case.verifier;
    const std::optional<Winner> winner = latest_winner(store, job_case.context);
    const bool same_default = winner && winner->default_config == job_case.default_config;
    const Trial* witness = same_default || job_case.job().reference ? nullptr : find_witness(earlier, job_case);
    if (witness == nullptr) {
        return false;
    }
    auto prepared = verifier.prepare(executor, witness->config);
    auto* request = std::get_if<MeasureRequest>(&prepared);
    if (request == nullptr || request->references.empty()) {
        return false;
    }
    request->sampling = {.max_samples = 0};
    const Reply reply = verifier.run(executor, witness->config, *request);
    const auto* fault = std::get_if<Fault>(&reply);
    return witness->status == Status::ok ? fault != nullptr && fault->status == Status::wrong : fault == nullptr;
}

} // namespace gputune
