// Ranks that send each other short and long messages, read none, and finish. It fails if MPI is left with any.

#include "tuner/cluster/mpi/mpi_transport.hpp"

namespace {

int messages_read = 0;

} // namespace

// MPI's profiling interface lets a program stand between itself and any call.
int MPI_Imrecv(void* buf, int count, MPI_Datatype type, MPI_Message* message, MPI_Request* request) {
    ++messages_read;
    return PMPI_Imrecv(buf, count, type, message, request);
}

int main() {
    constexpr int short_messages = 100;
    gputune::cluster::MpiTransport world;
    const int next = (world.rank() + 1) % world.size();
    world.send(next, std::string(std::size_t{4} << 20U, 'x'));
    for (int message = 0; message < short_messages; ++message) {
        world.send(next, "x");
    }
    world.finish(0);
    return messages_read == short_messages + 1 ? 0 : 1;
}
