#pragma once

#include "profiler/base/statistics.hpp"
#include "tuner/cluster/messages.hpp"
#include "tuner/cluster/transport.hpp"

#include "profiler/protocol/messages.hpp"
#include <condition_variable>
#include <deque>
#include <map>
#include <mutex>

namespace gputune::cluster {

/// One end of a connection between two ranks. It splits packets into frames of a modest size and reassembles them, and
/// sends a blob only if the other end does not already have it.
class Link {
public:
    struct Limits {
        std::size_t part_bytes = std::size_t{1} << 20U;
        /// How much the other end caches beyond the latest packet's blobs. Each cached blob uses a descriptor.
        std::size_t spare_bytes = std::size_t{1} << 30U;
        std::size_t spare_blobs = 128;
    };

    Link() = default;
    explicit Link(Limits limits) : limits_(limits) {}

    void queue(Packet packet);
    [[nodiscard]] bool has_frames() const { return !waiting_.empty(); }
    /// After this, only packets with no blobs may be queued.
    void drop_queue() { waiting_.clear(); }
    /// Blobs are read only now, so that a long queue costs no memory.
    std::string next_frame();

    /// Takes a received frame, and returns the packet that it completes, if any. Throws SystemError if it is corrupt.
    std::optional<Packet> take(std::string frame);

private:
    struct Lent {
        std::size_t size = 0;
        std::size_t sent = 0;
        std::uint64_t last_used = 0;
    };

    std::vector<Hash> withdraw_spare_blobs();

    Limits limits_;
    std::deque<Packet> waiting_;
    std::map<Hash, Lent> lent_;
    std::uint64_t packets_sent_ = 0;
    std::map<Hash, Blob> held_;
};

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
