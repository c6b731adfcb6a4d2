#include "tuner/cluster/mailbox.hpp"

#include <algorithm>

namespace gputune::cluster {

void Mailbox::send(int rank, const Message& message) {
    Packet packet = encode_message(message);
    const std::scoped_lock lock(mutex_);
    outbox_.emplace_back(rank, std::move(packet));
    queued_.notify_one();
}

bool Mailbox::dispatch() {
    std::vector<std::pair<int, Packet>> outbox;
    {
        const std::scoped_lock lock(mutex_);
        outbox.swap(outbox_);
    }
    for (auto& [rank, packet] : outbox) {
        links_[rank].queue(std::move(packet));
    }
    // A few frames at a time, so that one rank's gigabyte neither fills the memory nor delays another rank's message.
    constexpr std::size_t frames_in_flight = 8;
    bool moved = false;
    for (auto& [rank, link] : links_) {
        for (std::size_t backlog = transport_.backlog(rank); backlog < frames_in_flight && link.has_frames();
             ++backlog) {
            transport_.send(rank, link.next_frame());
            moved = true;
        }
    }
    return moved;
}

std::vector<Mailbox::Delivery> Mailbox::exchange() {
    const bool sent = dispatch();
    std::vector<Delivery> deliveries;
    while (std::optional<Frame> frame = transport_.receive()) {
        const std::optional<Packet> packet = links_[frame->rank].take(std::move(frame->bytes));
        deliveries.push_back({frame->rank, packet ? std::optional(decode_message(*packet)) : std::nullopt});
    }
    if (sent || !deliveries.empty()) {
        idle_ = {};
        return deliveries;
    }
    // MPI's waits spin, using a core that a compiler or the CPU device needs. Sleeping for a fraction of the idle time
    // delays the next message by at most that fraction.
    const std::chrono::duration<double, std::milli> pause(std::clamp(idle_.elapsed_ms() / 32, 0.02, 1.0));
    std::unique_lock lock(mutex_);
    queued_.wait_for(lock, pause, [&] { return !outbox_.empty(); });
    return {};
}

bool Mailbox::all_sent_to(int rank) {
    dispatch();
    return !links_[rank].has_frames() && transport_.backlog(rank) == 0;
}

void Mailbox::forget(int rank) {
    dispatch();
    links_[rank].drop_queue();
}

} // namespace gputune::cluster
