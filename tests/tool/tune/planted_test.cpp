// A sample of tests/bench/planted_bugs.py, which runs every kernel in every type.

#include "tests/tool/tune/tuning_support.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <random>
#include <set>

using namespace gputune;

namespace {

/// Each job's file, with each type that its `x-types` lists.
std::vector<std::pair<fs::path, std::string>> planted_jobs() {
    std::vector<std::pair<fs::path, std::string>> jobs;
    for (const fs::directory_entry& entry : fs::directory_iterator(test_data("planted"))) {
        const std::string text = entry.path().extension() == ".yaml" ? read_file(entry.path()) : "";
        const std::size_t line = std::min(text.find("x-types:"), text.size());
        const std::string types = text.substr(line, text.find(']', line) - line) + ",";
        for (const std::string type : {"float", "half", "bfloat16"}) {
            if (types.find(type + ",") != std::string::npos) {
                jobs.emplace_back(entry.path(), type);
            }
        }
    }
    std::ranges::sort(jobs);
    return jobs;
}

/// For each way, the trials at which it failed. One failure rules it out.
std::map<std::string, std::string> failures_of(const Sandbox& sandbox, const fs::path& job,
                                               const std::vector<std::string>& more) {
    std::vector<std::string> words = Project::words(more);
    words[1] = job;
    words.emplace_back("--json");
    std::map<std::string, std::string> failures;
    const Json tuned = Json::parse(sandbox.run(words).out);
    for (const Json& trial : tuned.at("trials")) {
        failures[trial.at("config").at("WAY")] += trial.at("status") == "ok" ? "" : trial.dump();
    }
    return failures;
}

} // namespace

TEST_CASE("in a seeded sample of kernels, planted bugs are caught and right variants pass") {
    // Its error is smaller than that of rounding one constant to bfloat16.
    const std::set<std::string> known_misses = {"layer_norm bfloat16 bug_off_by_one"};
    auto jobs = planted_jobs();
    REQUIRE(jobs.size() >= 60);
    std::mt19937 random(1);
    constexpr int sampled = 12;
    int bugs = 0;
    for (int round = 0; round < sampled; ++round) {
        const auto taken = jobs.begin() + static_cast<std::ptrdiff_t>(random() % jobs.size());
        const auto [file, type] = *taken;
        jobs.erase(taken);
        const Sandbox sandbox;
        for (auto [way, failure] : failures_of(sandbox, file, {"--set", "T=" + type})) {
            const std::string title = fmt::format("{} {} {}", file.stem().string(), type, way);
            if (!way.starts_with("bug_")) {
                CHECK_MESSAGE(failure.empty(), title, ": ", failure);
                continue;
            }
            // Alone, it is the winner, and is verified on other draws too.
            failure = failure.empty() ? failures_of(sandbox, file, {"--set", "T=" + type, "--set", "WAY=" + way})[way]
                                      : failure;
            CHECK_MESSAGE((failure.find(R"("status":"wrong")") != std::string::npos || known_misses.contains(title)),
                          title);
            ++bugs;
        }
    }
    CHECK(bugs >= 5 * sampled);
}
