#pragma once

#include "profiler/base/files.hpp"
#include "profiler/base/process.hpp"
#include "profiler/protocol/channel.hpp"

#include <thread>

namespace gputune {

/// The parent's end of one worker process, which it starts when first needed and again after each death.
class Worker {
public:
    struct Setup {
        std::string kind; ///< "cuda" or "cpu".
        Request greeting; ///< The first request to each new process.
        fs::path scratch; ///< The worker's TMPDIR. Workers are killed, so they cannot clean up after themselves.
        double launch_timeout_ms = 0;
        double other_timeout_ms = 0; ///< The timeout for everything else, such as a compile.
    };

    explicit Worker(Setup setup) : setup_(std::move(setup)) {}

    /// The answer to the greeting.
    const Reply& start(const std::stop_token& stop);
    /// A death or a missed deadline is a Fault. A Refusal is thrown.
    Reply call(const Request& request, const std::stop_token& stop);

private:
    struct Running {
        Channel channel;
        Descriptor messages; ///< The worker's standard error.
        std::jthread keeper;
        std::unique_ptr<Process> process;
        std::optional<Reply> introduction;
    };

    void spawn();
    Reply await(const std::stop_token& stop);
    std::string cause_of_death();

    Setup setup_;
    std::optional<Running> running_;
};

/// The path of the worker program for a device kind, whether or not it exists.
fs::path worker_program(const std::string& kind);

} // namespace gputune
