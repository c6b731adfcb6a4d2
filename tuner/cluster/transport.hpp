#pragma once

#include <optional>
#include <string>

namespace gputune::cluster {

/// Where a rank stands among the measuring ranks of its machine, which are all but rank 0.
struct RankPlacement {
    std::size_t index = 0;
    /// Among those that may use the very cores that it may.
    std::size_t index_on_cores = 0;
    std::size_t count_on_cores = 1;
};

struct Frame {
    int rank = 0; ///< Whom it is from.
    std::string bytes;
};

/// Carries bytes between the ranks of a job, in order for each pair. No call waits for another rank.
/// For one thread at a time.
class Transport {
public:
    virtual ~Transport() = default;
    [[nodiscard]] virtual int rank() const = 0;
    [[nodiscard]] virtual int size() const = 0;
    [[nodiscard]] virtual RankPlacement placement() const = 0;

    virtual void send(int rank, std::string bytes) = 0;
    /// How many frames to that rank have not left yet.
    virtual std::size_t backlog(int rank) = 0;
    virtual std::optional<Frame> receive() = 0;
    /// Says that some rank may never finish, so that the job must be ended without waiting for it.
    /// Any thread may call this.
    virtual void give_up_on_a_rank() = 0;
};

} // namespace gputune::cluster
