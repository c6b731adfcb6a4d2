#pragma once

#include <optional>
#include <string>

namespace gputune::cluster {

/// A rank's position among the measuring ranks (all but rank 0) on its machine.
struct RankPlacement {
    std::size_t index = 0;
    /// Its position among the ranks that have the same CPU affinity.
    std::size_t index_on_cores = 0;
    std::size_t count_on_cores = 1;
};

struct Frame {
    int rank = 0; ///< The sender.
    std::string bytes;
};

/// Carries bytes between a job's ranks, in order for each pair. No call waits for another rank. Not thread-safe.
class Transport {
public:
    virtual ~Transport() = default;
    [[nodiscard]] virtual int rank() const = 0;
    [[nodiscard]] virtual int size() const = 0;
    [[nodiscard]] virtual RankPlacement placement() const = 0;

    virtual void send(int rank, std::string bytes) = 0;
    /// The number of frames to that rank that are not yet sent.
    virtual std::size_t backlog(int rank) = 0;
    virtual std::optional<Frame> receive() = 0;
    /// Records that some rank may never finish, so the job must end without waiting for it. Thread-safe.
    virtual void give_up_on_a_rank() = 0;
};

} // namespace gputune::cluster
