#pragma once

#include "profiler/client/executor.hpp"
#include "tuner/cluster/mailbox.hpp"

#include <thread>

namespace gputune::cluster {

/// Rank 0's interface to the other ranks. Thread-safe. Its destructor shuts them down.
class Coordinator {
public:
    struct Member {
        int rank = 0;
        std::string name; ///< "rank 3 on node17"
        DeviceOffer offer;
    };

    /// A rank that is silent for `rank_timeout_ms` is dropped permanently. `notify` tells the user.
    Coordinator(Transport& transport, std::string job, double rank_timeout_ms, Notify notify);

    /// Waits for the ranks to open their devices. Throws if none does, or if one was started for another job.
    std::vector<Member> gather();

    /// Throws ExecutorLost if the rank has timed out or its device has failed. Other errors are as for Executor.
    Reply ask(int rank, const Request& request, const std::stop_token& stop);
    /// Falls back to another rank if `rank` is lost.
    Played ask_any(int rank, const PlayRequest& request);

private:
    struct Peer {
        std::string name;
        std::optional<DeviceOffer> offer;
        std::optional<Refusal> loss; ///< Why it gets no more work.
        double silence_ms = 0;
        bool gone = false; ///< It has shut down or timed out.
    };
    struct Call {
        int rank = 0;
        std::condition_variable_any ended;
        std::optional<Response> response;
    };

    Response call(int rank, Question question, const std::stop_token& stop);
    void run_mailbox(const std::stop_token& closing);
    void read(int rank, Message message);
    void watch_silence(double step_ms);
    void lose(int rank, Refusal why);

    Transport& transport_;
    Mailbox mailbox_;
    Hello own_;
    double rank_timeout_ms_;
    Notify notify_;

    std::mutex mutex_;
    std::condition_variable gathering_;
    std::map<int, Peer> peers_;
    std::map<std::uint64_t, Call> calls_;
    std::uint64_t last_id_ = 0;
    std::optional<Refusal> failure_; ///< An error that ends the whole job.
    bool gathered_ = false;
    bool dismissed_ = false;

    std::jthread thread_;
};

} // namespace gputune::cluster
