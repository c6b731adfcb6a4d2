#pragma once

#include "tuner/cluster/transport.hpp"

#include <mpi.h>

#include <atomic>
#include <deque>
#include <map>
#include <vector>

namespace gputune::cluster {

/// A transport over MPI_COMM_WORLD. A process creates one, and calls `finish` before it exits.
class MpiTransport : public Transport {
public:
    MpiTransport();

    [[nodiscard]] int rank() const override { return rank_; }
    [[nodiscard]] int size() const override { return size_; }
    [[nodiscard]] RankPlacement placement() const override { return placement_; }
    void send(int rank, std::string bytes) override;
    std::size_t backlog(int rank) override;
    std::optional<Frame> receive() override;
    void give_up_on_a_rank() override { given_up_ = true; }

    /// Waits for the other ranks to finish too. If one never will, aborts them all with this exit code.
    void finish(int exit_code);

private:
    /// MPI holds the address of the bytes, which a deque never moves.
    struct Transfer {
        std::string bytes;
        MPI_Request request = MPI_REQUEST_NULL;

        bool done();
    };

    int rank_ = 0;
    int size_ = 1;
    RankPlacement placement_;
    std::atomic<bool> given_up_ = false;
    std::vector<std::uint64_t> sent_; ///< Frames sent to each rank.
    std::uint64_t received_ = 0;
    std::map<int, std::deque<Transfer>> leaving_;
    std::map<int, std::deque<Transfer>> arriving_;
};

} // namespace gputune::cluster
