#include "tuner/cluster/mailbox.hpp"

#include "profiler/protocol/codec.hpp"
#include "tuner/cluster/mailbox.hpp"
#include <algorithm>

namespace gputune::cluster {

namespace {

struct BlobPart {
    Hash id;
    std::size_t size = 0;
    std::size_t offset = 0;
    std::string bytes;
};

/// Sent after all parts of the packet's blobs.
struct PacketEnd {
    std::string bytes;
    std::vector<Hash> blobs;
    std::vector<Hash> withdrawn; ///< Blobs that must be sent again before a later packet can use them.
};

using LinkFrame = std::variant<BlobPart, PacketEnd>;

/// Reads through the descriptor, since mapping a blob is not thread-safe.
std::string read_part(const Blob& blob, std::size_t offset, std::size_t size) {
    std::string bytes(size, '\0');
    if (::pread(blob.descriptor(), bytes.data(), size, static_cast<off_t>(blob.offset() + offset)) !=
        static_cast<ssize_t>(size)) {
        throw_errno("cannot read a job's data from shared memory");
    }
    return bytes;
}

void write_part(const Blob& blob, const BlobPart& part) {
    if (::pwrite(blob.descriptor(), part.bytes.data(), part.bytes.size(),
                 static_cast<off_t>(blob.offset() + part.offset)) != static_cast<ssize_t>(part.bytes.size())) {
        throw_errno("cannot keep a job's data in shared memory");
    }
}

} // namespace

void Link::queue(Packet packet) {
    waiting_.push_back(std::move(packet));
}

std::string Link::next_frame() {
    Packet& packet = waiting_.front();
    PacketEnd end;
    for (const Blob& blob : packet.blobs) {
        const auto [place, is_new] = lent_.try_emplace(blob.id(), Lent{blob.size()});
        Lent& lent = place->second;
        lent.last_used = packets_sent_;
        if (is_new || lent.sent < lent.size) {
            const std::size_t offset = lent.sent;
            lent.sent = std::min(lent.size, offset + limits_.part_bytes);
            return encode_value(
                       LinkFrame(BlobPart{blob.id(), lent.size, offset, read_part(blob, offset, lent.sent - offset)}))
                .bytes;
        }
        end.blobs.push_back(blob.id());
    }
    end.bytes = std::move(packet.bytes);
    end.withdrawn = withdraw_spare_blobs();
    waiting_.pop_front();
    ++packets_sent_;
    return encode_value(LinkFrame(std::move(end))).bytes;
}

std::vector<Hash> Link::withdraw_spare_blobs() {
    // Packets without data, such as compiles, must not evict large blobs that the next packet will use again.
    if (waiting_.front().blobs.empty()) {
        return {};
    }
    std::multimap<std::uint64_t, Hash, std::greater<>> spare;
    for (const auto& [id, lent] : lent_) {
        if (lent.last_used != packets_sent_) {
            spare.emplace(lent.last_used, id);
        }
    }
    std::vector<Hash> withdrawn;
    std::size_t bytes = 0;
    std::size_t count = 0;
    for (const auto& [last_used, id] : spare) {
        bytes += lent_.at(id).size;
        if (++count > limits_.spare_blobs || bytes > limits_.spare_bytes) {
            withdrawn.push_back(id);
            lent_.erase(id);
        }
    }
    return withdrawn;
}

std::optional<Packet> Link::take(std::string frame) {
    const auto held = [&](const Hash& id) -> const Blob& {
        const auto found = held_.find(id);
        if (found == held_.end()) {
            throw SystemError("a message between ranks names data that was never sent");
        }
        return found->second;
    };
    auto decoded = decode_value<LinkFrame>({std::move(frame)});
    if (const auto* part = std::get_if<BlobPart>(&decoded)) {
        if (part->offset == 0) {
            held_[part->id] = Blob(part->id, part->size);
        }
        write_part(held(part->id), *part);
        return std::nullopt;
    }
    auto& end = std::get<PacketEnd>(decoded);
    Packet packet{std::move(end.bytes)};
    std::ranges::transform(end.blobs, std::back_inserter(packet.blobs), held);
    for (const Hash& id : end.withdrawn) {
        held_.erase(id);
    }
    return packet;
}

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
