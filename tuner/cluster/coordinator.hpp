#pragma once

#include "profiler/client/executor.hpp"
#include "tuner/cluster/mailbox.hpp"

#include <thread>

namespace gputune::cluster {

/// Rank 0's view of the others. Any thread may call it. It dismisses them when it is destroyed.
class Coordinator {
public:
    struct Member {
        int rank = 0;
        std::string name; ///< "rank 3 on node17"
        DeviceOffer offer;
    };

    /// A rank that says nothing for `patience_ms` is given up on, for good. `notify` tells the user so.
    Coordinator(Transport& transport, std::string job, double patience_ms, Notify notify);

    /// Waits for the ranks to open their devices. Throws if none does, or if one was started for another job.
    std::vector<Member> gather();

    /// Throws ExecutorLost once the rank is silent or its device has failed, and otherwise as Executor's calls do.
    Reply ask(int rank, const Request& request, const std::stop_token& stop);
    /// Another rank stands in for one that is lost.
    Played ask_any(int rank, const PlayRequest& request);

private:
    struct Peer {
        std::string name;
        std::optional<DeviceOffer> offer;
        std::optional<Refusal> loss; ///< Why it gets no more work.
        double silence_ms = 0;
        bool gone = false; ///< It has said shutdown, or is silent.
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
    double patience_ms_;
    Notify notify_;

    std::mutex mutex_;
    std::condition_variable gathering_;
    std::map<int, Peer> peers_;
    std::map<std::uint64_t, Call> calls_;
    std::uint64_t last_id_ = 0;
    std::optional<Refusal> failure_; ///< Of the whole job.
    bool gathered_ = false;
    bool dismissed_ = false;

    std::jthread thread_;
};

} // namespace gputune::cluster
