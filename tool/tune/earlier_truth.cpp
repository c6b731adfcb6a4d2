#include "tool/tune/earlier_truth.hpp"

#include <algorithm>
#include <map>

namespace gputune {
namespace {

/// A configuration whose verdict would show that the truth has changed. Null if there can be no doubt, or no proof.
const Trial* find_witness(const std::vector<Trial>& earlier, const Subject& subject) {
    std::map<std::string, const Trial*> latest;
    for (const Trial& trial : earlier) {
        latest[to_string(trial.config)] = &trial;
    }
    const auto usual = latest.find(to_string(subject.default_config));
    if (usual != latest.end() && (usual->second->status == Status::ok || usual->second->status == Status::wrong)) {
        return usual->second->status == Status::wrong ? usual->second : nullptr;
    }
    for (const Status status : {Status::ok, Status::wrong}) {
        for (const auto& [text, trial] : latest) {
            if (trial->status == status && subject.space.holds(trial->config)) {
                return trial;
            }
        }
    }
    return nullptr;
}

} // namespace

bool had_another_truth(const std::vector<Trial>& earlier, const Subject& subject, Examiner& examiner,
                       Station& station) {
    const Trial* witness = subject.resolver.job().job->reference ? nullptr : find_witness(earlier, subject);
    if (witness == nullptr) {
        return false;
    }
    auto prepared = examiner.prepare(station, witness->config);
    auto* request = std::get_if<MeasureRequest>(&prepared);
    if (request == nullptr || !request->reference) {
        return false;
    }
    request->sampling = {.max_samples = 0};
    const Reply reply = station.run(*request, {});
    const auto* fault = std::get_if<Fault>(&reply);
    return witness->status == Status::ok ? fault != nullptr && fault->status == Status::wrong : fault == nullptr;
}

} // namespace gputune
