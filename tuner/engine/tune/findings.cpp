#include "tuner/engine/tune/stored_search.hpp"

#include <algorithm>
#include <map>

namespace gputune {
namespace {

/// Whether some trials differ only in this parameter, and all of those have the same code and launch.
bool changes_nothing(const std::string& name, const std::vector<const Trial*>& trials) {
    std::map<std::string, Hash> identities;
    bool compared = false;
    for (const Trial* trial : trials) {
        if (trial->identity.empty()) {
            continue;
        }
        Config others = trial->config;
        std::erase_if(others, [&](const Setting& setting) { return setting.name == name; });
        const auto [first, is_new] = identities.emplace(to_string(others), trial->identity);
        if (first->second != trial->identity) {
            return false;
        }
        compared = compared || !is_new;
    }
    return compared;
}

} // namespace

std::vector<std::string> findings_of(const Tuning& tuning, const JobCase& job_case) {
    const Verifier& verifier = *job_case.verifier;
    const std::set<std::string> notes = verifier.notes();
    std::vector<std::string> findings(notes.begin(), notes.end());
    const std::vector<const Trial*> trials = tuning.latest_trials();
    for (const Parameter& parameter : verifier.resolver().job().parameters) {
        if (changes_nothing(parameter.name, trials)) {
            findings.push_back(
                fmt::format("{} changed neither the code nor the launch wherever it was the only difference, "
                            "so it cost no launches.",
                            parameter.name));
        }
    }
    const auto count = [&](Status status) { return std::ranges::count(trials, status, &Trial::status); };
    if (verifier.truth_is_a_configuration() && count(Status::ok) > 0 && count(Status::wrong) > count(Status::ok)) {
        findings.push_back(
            fmt::format("Most configurations ({} of {}) disagree with the default, which may be the wrong "
                        "one. Add an `expect` or a `reference` to settle it.",
                        count(Status::wrong), count(Status::wrong) + count(Status::ok)));
    }
    if (job_case.default_replaced) {
        findings.emplace_back(
            "The job's `default` breaks a constraint here, so the first valid configuration stood in for it.");
    }
    return findings;
}

} // namespace gputune
