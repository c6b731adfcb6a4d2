#pragma once

#include "tests/stand_in/common/cubin_symbols.hpp"
#include "tests/stand_in/driver/device_memory.hpp"
#include "tests/stand_in/driver/executor_process.hpp"
#include "tests/stand_in/driver/handles.hpp"
#include "tests/stand_in/driver/stream.hpp"

namespace gputune::stand_in {

/// The place in a stream at which an event was recorded.
struct Recording {
    std::shared_ptr<Stream> stream;
    std::uint64_t position = 0;
    std::shared_ptr<std::uint64_t> time_ns;
};

struct Event {
    bool timed = true;
    std::optional<Recording> recording;
};

struct LoadedModule {
    ModuleSource source;
    /// Nothing for the fatbin of gputune's support kernels, whose cubins are compressed.
    std::optional<CubinSymbols> symbols;
    /// These two hold what has been asked for by name.
    std::map<std::string, CUfunction> functions;
    std::map<std::string, std::uint64_t> variable_addresses;
    /// Where a counting build adds up its work.
    std::optional<std::uint64_t> counts_address;
};

struct Function {
    std::shared_ptr<LoadedModule> module;
    std::string name;
    /// Nothing until the program opts in.
    std::optional<std::int64_t> dynamic_shared_allowed;
    /// By block size, and by how many of the module's variables had an address.
    std::map<std::pair<Extent, std::size_t>, Build> builds;
};

struct Context {
    DeviceMemory memory;
    ExecutorProcess executor{memory.file()};
    /// What cuMemAlloc has returned. The rest of `memory` holds modules' variables.
    std::set<std::uint64_t> buffers;
    std::map<std::uint64_t, std::uint64_t> pinned_sizes;
    Handles<CUstream, Stream> streams;
    Handles<CUevent, Event> events;
    Handles<CUmodule, LoadedModule> modules;
    Handles<CUfunction, Function> functions;
    int streams_made = 0;
    /// The host's simulated time, which moves only when it waits. CUPTI takes a time of zero for a missing one.
    std::uint64_t now_ns = 1;
    std::optional<Refused> fault;

    void wait_for(Stream& stream) { now_ns = std::max(now_ns, stream.run_first(stream.given())); }

    /// The newest stream goes first, which exposes work that depends on an older stream without saying so.
    void wait_for_all() {
        for (auto entry = streams.all().rbegin(); entry != streams.all().rend(); ++entry) {
            wait_for(*entry->second);
        }
    }
};

} // namespace gputune::stand_in
