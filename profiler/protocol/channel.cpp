#include "profiler/protocol/channel.hpp"

#include <poll.h>
#include <sys/socket.h>

#include <cstring>

namespace gputune {
namespace {

struct PacketHeader {
    std::uint64_t bytes = 0;
    std::uint64_t blobs = 0;
};

/// Follows the packet's bytes, with the blob's descriptor attached.
struct BlobHeader {
    std::uint64_t size = 0;
    std::uint64_t offset = 0;
    std::uint64_t id_length = 0;
};

struct alignas(cmsghdr) Attachment {
    std::array<char, CMSG_SPACE(sizeof(int))> space{};
};

bool send_bytes(int socket, const void* data, std::size_t size, int descriptor = -1) {
    iovec rest{const_cast<void*>(data), size};
    msghdr message{.msg_iov = &rest, .msg_iovlen = 1};
    Attachment attachment;
    if (descriptor >= 0) {
        message.msg_control = &attachment;
        message.msg_controllen = sizeof attachment;
        cmsghdr* control = CMSG_FIRSTHDR(&message);
        *control = {.cmsg_len = CMSG_LEN(sizeof descriptor), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
        std::memcpy(CMSG_DATA(control), &descriptor, sizeof descriptor);
    }
    while (rest.iov_len > 0) {
        const ssize_t sent = ::sendmsg(socket, &message, MSG_NOSIGNAL);
        if (sent < 0 && errno != EINTR) {
            return false;
        }
        if (sent > 0) {
            rest = {static_cast<char*>(rest.iov_base) + sent, rest.iov_len - sent};
            message.msg_controllen = 0;
        }
    }
    return true;
}

bool receive_bytes(int socket, void* data, std::size_t size, Descriptor* attached = nullptr) {
    iovec rest{data, size};
    while (rest.iov_len > 0) {
        Attachment attachment;
        msghdr message{
            .msg_iov = &rest, .msg_iovlen = 1, .msg_control = &attachment, .msg_controllen = sizeof attachment};
        const ssize_t received = ::recvmsg(socket, &message, MSG_CMSG_CLOEXEC);
        if (received < 0 && errno == EINTR) {
            continue;
        }
        if (received <= 0) {
            return false;
        }
        // The system drops descriptors past the process's limit. The peer is still alive, so do not wait for it.
        if ((message.msg_flags & MSG_CTRUNC) != 0) {
            throw SystemError("cannot receive shared memory: too many open files; raise the limit with ulimit -n");
        }
        rest = {static_cast<char*>(rest.iov_base) + received, rest.iov_len - received};
        if (const cmsghdr* control = CMSG_FIRSTHDR(&message); control != nullptr && attached != nullptr) {
            int number = -1;
            std::memcpy(&number, CMSG_DATA(control), sizeof number);
            *attached = Descriptor(number);
        }
    }
    return true;
}

bool receive_text(int socket, std::string& text, std::uint64_t size) {
    constexpr std::uint64_t longest = std::uint64_t{1} << 30U;
    if (size > longest) {
        return false;
    }
    text.resize(size);
    return receive_bytes(socket, text.data(), size);
}

} // namespace

std::pair<Channel, Descriptor> Channel::make_pair() {
    std::array<int, 2> ends{};
    if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
        throw_errno("cannot open a channel to a worker");
    }
    return {Channel(Descriptor(ends[0])), Descriptor(ends[1])};
}

bool Channel::send(const Packet& packet) const {
    const int socket = socket_.get();
    const PacketHeader header{packet.bytes.size(), packet.blobs.size()};
    bool sent = send_bytes(socket, &header, sizeof header) && send_bytes(socket, packet.bytes.data(), header.bytes);
    for (const Blob& blob : packet.blobs) {
        const BlobHeader about{blob.size(), blob.offset(), blob.id().size()};
        sent = sent && send_bytes(socket, &about, sizeof about, blob.descriptor()) &&
               send_bytes(socket, blob.id().data(), about.id_length);
    }
    return sent;
}

std::optional<Packet> Channel::receive() const {
    const int socket = socket_.get();
    PacketHeader header;
    Packet packet;
    if (!receive_bytes(socket, &header, sizeof header) || !receive_text(socket, packet.bytes, header.bytes)) {
        return std::nullopt;
    }
    while (packet.blobs.size() < header.blobs) {
        BlobHeader about;
        Descriptor file;
        Hash id;
        if (!receive_bytes(socket, &about, sizeof about, &file) || !file ||
            !receive_text(socket, id, about.id_length)) {
            return std::nullopt;
        }
        packet.blobs.emplace_back(std::move(id), about.size, std::move(file), about.offset);
    }
    return packet;
}

bool Channel::wait(int ms) const {
    pollfd watched{.fd = socket_.get(), .events = POLLIN};
    return ::poll(&watched, 1, ms) > 0;
}

} // namespace gputune
