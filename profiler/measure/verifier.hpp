#pragma once

#include "profiler/measure/truth.hpp"
#include "profiler/protocol/messages.hpp"

#include <deque>

namespace gputune {

/// Tells the parent when a user's kernel is running, since nothing but a kill can stop one that hangs.
class Watch {
public:
    explicit Watch(std::function<void(const Heartbeat&)> send) : send_(std::move(send)) {}

    /// Calls `queue`, which queues `launches` runs of at most `kernels` kernels each, and waits for them.
    std::vector<Span> run(Device& device, std::size_t kernels, int launches, const std::function<void()>& queue);
    void start_request() { state_ = {}, ms_a_launch_ = 0; }
    void blame_reference(bool blame) { state_.of_reference = blame; }
    [[nodiscard]] const Heartbeat& state() const { return state_; }

private:
    std::function<void(const Heartbeat&)> send_;
    Heartbeat state_;
    double ms_a_launch_ = 0;
};

/// Decides whether what a variant computes is right. A wrong one is a KernelFailure with the first wrong element.
class Verifier {
public:
    /// Queues one run of the staged variant, in whatever way is being verified.
    using Run = std::function<void(Staged&)>;

    Verifier(Workspace& workspace, Watch& watch) : workspace_(workspace), watch_(watch) {}

    /// The truth of each verified buffer: its `expected`, else the reference's output. The reference is launched only
    /// if its output is not remembered. It may use the same memory as the variant, so call this first.
    Truths truths_for(const Variant& variant, const Variant& reference, const std::string& reference_name);
    /// Restores and poisons the buffers, runs the variant, and checks it. Returns the spans of that run.
    std::vector<Span> verify(Staged& staged, const Truths& truths, const Run& run = launch_whole);
    /// The same without a truth: only the guard bands are checked, and read-only buffers found.
    std::vector<Span> run_guarded(Staged& staged, std::uint8_t poison, const Run& run = launch_whole);
    /// Which buffers the last guarded run left as they were.
    [[nodiscard]] const std::vector<bool>& unchanged() const { return unchanged_; }
    void forget_all() { references_.clear(); }

    static void launch_whole(Staged& staged) { staged.launch(); }

private:
    const Truths& reference_outputs(const Variant& reference, const std::string& name);
    Truths run_reference(const Variant& reference, const std::string& name, const Hash& key);
    void check_buffers(const Staged& staged, const Truths& truths, std::uint8_t poison);

    Workspace& workspace_;
    Watch& watch_;
    std::vector<bool> unchanged_;
    std::deque<std::pair<Hash, Truths>> references_;
};

} // namespace gputune
