#include "tuner/cluster/mpi/mpi_transport.hpp"

#include "profiler/base/error.hpp"

#include <sched.h>

#include <algorithm>
#include <limits>
#include <thread>

// Return codes are not checked: MPI's default error handler aborts the job with a message before a call returns one.

namespace gputune::cluster {
namespace {

RankPlacement find_placement(int rank) {
    MPI_Comm machine = MPI_COMM_NULL;
    MPI_Comm_split_type(MPI_COMM_WORLD, rank == 0 ? MPI_UNDEFINED : MPI_COMM_TYPE_SHARED, rank, MPI_INFO_NULL,
                        &machine);
    if (machine == MPI_COMM_NULL) {
        return {};
    }
    int index = 0;
    int count = 0;
    MPI_Comm_rank(machine, &index);
    MPI_Comm_size(machine, &count);
    cpu_set_t own{};
    ::sched_getaffinity(0, sizeof own, &own);
    std::vector<cpu_set_t> all(count);
    MPI_Allgather(&own, sizeof own, MPI_BYTE, all.data(), sizeof own, MPI_BYTE, machine);
    MPI_Comm_free(&machine);

    RankPlacement placement{static_cast<std::size_t>(index), 0, 0};
    for (std::size_t other = 0; other < all.size(); ++other) {
        if (CPU_EQUAL(&own, &all[other])) {
            placement.index_on_cores += other < placement.index ? 1 : 0;
            ++placement.count_on_cores;
        }
    }
    return placement;
}

} // namespace

MpiTransport::MpiTransport() {
    int provided = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &provided);
    if (provided < MPI_THREAD_SERIALIZED) {
        throw SystemError("this MPI library cannot be called from a second thread: use one with MPI_THREAD_SERIALIZED");
    }
    MPI_Comm_rank(MPI_COMM_WORLD, &rank_);
    MPI_Comm_size(MPI_COMM_WORLD, &size_);
    sent_.resize(size_);
    placement_ = find_placement(rank_);
}

bool MpiTransport::Transfer::done() {
    int flag = 0;
    MPI_Test(&request, &flag, MPI_STATUS_IGNORE);
    return flag != 0;
}

void MpiTransport::send(int rank, std::string bytes) {
    if (bytes.size() > std::numeric_limits<int>::max()) {
        throw SystemError("a message for rank {} is over MPI's limit of 2 GB", rank);
    }
    ++sent_.at(rank);
    Transfer& transfer = leaving_[rank].emplace_back(Transfer{std::move(bytes)});
    MPI_Isend(transfer.bytes.data(), static_cast<int>(transfer.bytes.size()), MPI_BYTE, rank, 0, MPI_COMM_WORLD,
              &transfer.request);
}

std::size_t MpiTransport::backlog(int rank) {
    std::deque<Transfer>& transfers = leaving_[rank];
    while (!transfers.empty() && transfers.front().done()) {
        transfers.pop_front();
    }
    return transfers.size();
}

std::optional<Frame> MpiTransport::receive() {
    // A blocking receive would hang on a rank that stops in the middle of a long message.
    while (true) {
        int found = 0;
        MPI_Message message = MPI_MESSAGE_NULL;
        MPI_Status status;
        MPI_Improbe(MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &found, &message, &status);
        if (found == 0) {
            break;
        }
        int size = 0;
        MPI_Get_count(&status, MPI_BYTE, &size);
        Transfer& transfer = arriving_[status.MPI_SOURCE].emplace_back(Transfer{std::string(size, '\0')});
        MPI_Imrecv(transfer.bytes.data(), size, MPI_BYTE, &message, &transfer.request);
    }
    for (auto& [rank, transfers] : arriving_) {
        if (!transfers.empty() && transfers.front().done()) {
            Frame frame{rank, std::move(transfers.front().bytes)};
            transfers.pop_front();
            ++received_;
            return frame;
        }
    }
    return std::nullopt;
}

void MpiTransport::finish(int exit_code) {
    if (given_up_) {
        MPI_Abort(MPI_COMM_WORLD, exit_code);
    }
    // MPI forbids finalising with unread messages, and some may be in flight to an interrupted rank. A send can
    // complete before it arrives, so a barrier is not enough: each rank learns how many messages it was sent.
    std::uint64_t expected = 0;
    Transfer counting;
    MPI_Ireduce_scatter_block(sent_.data(), &expected, 1, MPI_UINT64_T, MPI_SUM, MPI_COMM_WORLD, &counting.request);
    while (!counting.done() || received_ < expected ||
           std::ranges::any_of(leaving_, [&](const auto& to) { return backlog(to.first) > 0; })) {
        if (!receive()) {
            std::this_thread::sleep_for(std::chrono::milliseconds(1));
        }
    }
    MPI_Finalize();
}

} // namespace gputune::cluster
