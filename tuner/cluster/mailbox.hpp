#pragma once

#include "profiler/base/statistics.hpp"
#include "tuner/cluster/link.hpp"
#include "tuner/cluster/messages.hpp"
#include "tuner/cluster/transport.hpp"

#include <condition_variable>
#include <mutex>

namespace gputune::cluster {

/// Messages over a transport. Any thread may `send`; one thread does the rest, over and over.
class Mailbox {
public:
    struct Delivery {
        int rank = 0;
        std::optional<Message> message; ///< Nothing for a part of one, which still shows that the rank is alive.
    };

    explicit Mailbox(Transport& transport) : transport_(transport) {}

    void send(int rank, const Message& message);
    /// Moves what can move, and returns what has come. When nothing has, it first sleeps for a moment.
    std::vector<Delivery> exchange();
    /// Whether all that was sent to the rank has left.
    bool all_gone_to(int rank);
    /// Drops what has not left for a rank that will not read it.
    void forget(int rank);

private:
    bool dispatch();

    Transport& transport_;
    std::map<int, Link> links_;
    Stopwatch idle_;

    std::mutex mutex_;
    std::condition_variable queued_;
    std::vector<std::pair<int, Packet>> outbox_;
};

} // namespace gputune::cluster
