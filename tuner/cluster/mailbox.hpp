#pragma once

#include "profiler/base/statistics.hpp"
#include "tuner/cluster/link.hpp"
#include "tuner/cluster/messages.hpp"
#include "tuner/cluster/transport.hpp"

#include <condition_variable>
#include <mutex>

namespace gputune::cluster {

/// Messages over a transport. Any thread may `send`; a single polling thread makes all other calls.
class Mailbox {
public:
    struct Delivery {
        int rank = 0;
        std::optional<Message> message; ///< Empty for a partial message, which still shows that the rank is alive.
    };

    explicit Mailbox(Transport& transport) : transport_(transport) {}

    void send(int rank, const Message& message);
    /// Sends and receives without blocking, and returns what has arrived. Sleeps briefly if nothing has.
    std::vector<Delivery> exchange();
    /// Whether every message queued for the rank has been sent.
    bool all_sent_to(int rank);
    /// Drops the unsent messages for a rank that will not read them.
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
