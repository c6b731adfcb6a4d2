#pragma once

#include "profiler/protocol/messages.hpp"

namespace gputune {

/// Tells the parent when a user's kernel is running, since nothing but a kill can stop one that hangs.
class Watch {
public:
    explicit Watch(std::function<void(const Heartbeat&)> send) : send_(std::move(send)) {}

    /// Calls `queue`, which queues `launches` runs of at most `kernels` kernels each, and waits for them.
    std::vector<Span> run(Device& device, std::size_t kernels, int launches, const std::function<void()>& queue);
    void start_request() { state_ = {}, ms_a_launch_ = 0; }
    /// Attributes later failures to one of the request's references, or to none.
    void blame(std::optional<std::size_t> reference) { state_.reference = reference; }
    [[nodiscard]] const Heartbeat& state() const { return state_; }

private:
    std::function<void(const Heartbeat&)> send_;
    Heartbeat state_;
    double ms_a_launch_ = 0;
};

} // namespace gputune
