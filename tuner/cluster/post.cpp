#include "tuner/cluster/post.hpp"

#include <algorithm>

namespace gputune::cluster {

void Post::send(int rank, const Letter& letter) {
    Packet packet = seal(letter);
    const std::scoped_lock lock(mutex_);
    outbox_.emplace_back(rank, std::move(packet));
    posted_.notify_one();
}

bool Post::dispatch() {
    std::vector<std::pair<int, Packet>> outbox;
    {
        const std::scoped_lock lock(mutex_);
        outbox.swap(outbox_);
    }
    for (auto& [rank, packet] : outbox) {
        links_[rank].queue(std::move(packet));
    }
    // A few frames at a time, so that one rank's gigabyte neither fills the memory nor delays another rank's letter.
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

std::vector<Post::Delivery> Post::exchange() {
    const bool sent = dispatch();
    std::vector<Delivery> deliveries;
    while (std::optional<Frame> frame = transport_.receive()) {
        const std::optional<Packet> packet = links_[frame->rank].take(std::move(frame->bytes));
        deliveries.push_back({frame->rank, packet ? std::optional(open_letter(*packet)) : std::nullopt});
    }
    if (sent || !deliveries.empty()) {
        idle_ = {};
        return deliveries;
    }
    // MPI's own waits spin, on a core that a compiler or the CPU device needs. Sleeping for a share of the time since
    // the last letter delays the next by no more than that share.
    const std::chrono::duration<double, std::milli> pause(std::clamp(idle_.elapsed_ms() / 32, 0.02, 1.0));
    std::unique_lock lock(mutex_);
    posted_.wait_for(lock, pause, [&] { return !outbox_.empty(); });
    return {};
}

bool Post::all_gone_to(int rank) {
    dispatch();
    return !links_[rank].has_frames() && transport_.backlog(rank) == 0;
}

void Post::forget(int rank) {
    dispatch();
    links_[rank].drop_queue();
}

} // namespace gputune::cluster
