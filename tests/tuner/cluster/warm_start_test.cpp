#include "tests/support/sandbox.hpp"
#include "tuner/engine/tune/stored_search.hpp"

#include <doctest/doctest.h>
#include <nlohmann/json.hpp>

namespace gputune {
namespace {

constexpr std::int64_t hollow_side = 12;

/// Rough ground with one narrow hollow, at A=9 B=2, which only another card's results can point to.
std::string write_hollow(const Sandbox& sandbox, const std::string& card, double slowness) {
    Json rows;
    for (std::int64_t a = 0; a < hollow_side; ++a) {
        for (std::int64_t b = 0; b < hollow_side; ++b) {
            const double ms = slowness * (a == 9 && b == 2 ? 1 : 2 + static_cast<double>((a * 37 + b * b * 11) % 17));
            rows[fmt::format("{},{}", a, b)] = {{"A", a}, {"B", b}, {"time", ms}, {"times", {ms}}};
        }
    }
    return sandbox.write(
        card + ".json",
        json_text({{"device_name", card}, {"kernel_name", "k"}, {"tune_params_keys", {"A", "B"}}, {"cache", rows}}));
}

/// A search that starts on an empty store, which the other card's search fills once this one is under way.
bool finds_hollow(const std::string& tag, std::uint64_t seed) {
    const Sandbox sandbox;
    const Environment environment{sandbox.path("gputune.db")};
    bool other_has_run = false;
    const auto player = [&](std::size_t, const RecordedRow& row, std::size_t launched, const Sampling& sampling) {
        if (!std::exchange(other_has_run, true)) {
            tune_recording(write_hollow(sandbox, "Fast", 1), nullptr, {.options = {.strategy = Strategy::exhaustive}},
                           environment);
        }
        return play(row, launched, sampling);
    };
    const Recording slow = read_recording(write_hollow(sandbox, "Slow", 3));
    Tuning tuning{.context = {.job = slow.kernel, .fingerprint = slow.fingerprint, .device = slow.device},
                  .space = Space(slow.configs()),
                  .tag = tag};
    Replay replay(slow, 1, player);
    run_search(tuning, Store::open_to_write(environment.store), replay, {}, {.options = {.trials = 16, .seed = seed}},
               {}, 0);
    return to_string(tuning.result.best.value().config) == "A=9 B=2";
}

TEST_CASE("a search beside one on an unlike device learns from it, and one that is alone does not look again") {
    int beside = 0;
    int alone = 0;
    for (std::uint64_t seed = 1; seed <= 4; ++seed) {
        beside += finds_hollow("cuda:1", seed) ? 1 : 0;
        alone += finds_hollow("", seed) ? 1 : 0;
    }
    CHECK(beside == 4);
    CHECK(alone <= 2);
}

} // namespace
} // namespace gputune
