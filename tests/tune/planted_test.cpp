// A sample of tests/bench/planted_bugs.py, which runs every kernel in every type.

#include "tests/tune/tuning_support.hpp"

#include <algorithm>
#include <random>

using namespace gputune;

TEST_CASE("in a seeded sample of kernels, planted bugs are caught and right variants pass") {
    std::vector<std::pair<fs::path, std::string>> jobs;
    for (const fs::directory_entry& entry : fs::directory_iterator(test_data("planted"))) {
        const fs::path& file = entry.path();
        const std::string text = file.extension() == ".yaml" ? read_file(file) : "";
        const std::size_t line = std::min(text.find("x-types:"), text.size());
        for (const char* type : {"float", "half", "bfloat16"}) {
            const std::string types = text.substr(line, text.find(']', line) - line) + ",";
            if (types.find(type + std::string(",")) != std::string::npos) {
                jobs.emplace_back(file, type);
            }
        }
    }
    std::ranges::sort(jobs);
    REQUIRE(jobs.size() >= 60);
    std::mt19937 random(1);
    constexpr int sampled = 12;
    int bugs = 0;
    std::string missed;
    int missed_count = 0;
    for (int round = 0; round < sampled; ++round) {
        const auto taken = jobs.begin() + static_cast<std::ptrdiff_t>(random() % jobs.size());
        const auto [file, type] = *taken;
        jobs.erase(taken);
        const std::string title = file.stem().string() + " in " + type;
        std::vector<std::string> words = Project::words({"--set", "T=" + type});
        words[1] = file;
        // A variant that fails at any visit is ruled out.
        std::map<std::string, std::string> failures;
        const Json tuned = Sandbox().json(words);
        for (const Json& trial : tuned.at("trials")) {
            failures[trial.at("config").at("WAY")] += trial.at("status") == "ok" ? "" : trial.dump();
        }
        for (const auto& [way, failure] : failures) {
            const bool is_bug = way.starts_with("bug_");
            CHECK_MESSAGE((is_bug || failure.empty()), title, ": ", failure);
            bugs += is_bug ? 1 : 0;
            if (is_bug && failure.find(R"("status":"wrong")") == std::string::npos) {
                missed.append(title).append(": ").append(way).append("\n");
                ++missed_count;
            }
        }
    }
    CHECK(bugs >= 5 * sampled);
    CHECK_MESSAGE(missed_count <= bugs / 50, missed);
}
