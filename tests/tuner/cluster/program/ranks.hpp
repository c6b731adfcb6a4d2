#pragma once

#include "tests/support/sandbox.hpp"

#include <doctest/doctest.h>
#include <nlohmann/json.hpp>

#include <set>

namespace gputune {

/// Writes job.yaml, whose parameter V has so many values, each with machine code of its own.
void write_cluster_job(const Sandbox& sandbox, int values, int crashing = -1, int hanging = -1);
/// Writes recording.json, with the same parameter. V=7 is the fastest.
void write_cluster_recording(const Sandbox& sandbox, int values);

/// An exhaustive `tune --json` with these words too.
std::vector<std::string> tune_words(const std::vector<std::string>& more);

/// The values of V among the trials that pass the test, once for each such trial.
std::multiset<int> values_where(const Json& tuned, const std::function<bool(const Json&)>& test);

/// Three ranks under mpirun, on loopback. Ranks 1 and 2 each have an empty folder and cache, as on another machine.
class Ranks {
public:
    Ranks(const Sandbox& sandbox, Command command);
    Ranks(const Sandbox& sandbox, const std::vector<std::string>& words) : Ranks(sandbox, sandbox.command(words)) {}
    Ranks(const Ranks&) = delete;
    Ranks& operator=(const Ranks&) = delete;
    ~Ranks();

    /// Waits until the log shows so many values of V, and returns them.
    [[nodiscard]] std::set<int> await_trials(std::size_t count) const;
    void signal(int rank, int signal) const;
    int wait() { return launcher_->wait(); }
    /// Waits for the end, which must be a success.
    Json answer();
    [[nodiscard]] std::string log() const { return read_all(err_); }

private:
    const Sandbox& sandbox_;
    Descriptor out_ = memory_file();
    Descriptor err_ = memory_file();
    std::optional<Process> launcher_;
};

} // namespace gputune
