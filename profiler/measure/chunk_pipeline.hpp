#pragma once

#include "profiler/device/slices.hpp"
#include "profiler/measure/workspace.hpp"
#include "profiler/protocol/scheduling.hpp"

namespace gputune {

/// A buffer's host source and destination. They are separate, so runs need no restoring and halos are never stale.
struct HostSide {
    std::shared_ptr<Pinned> source; ///< Null for a buffer that is not uploaded.
    std::shared_ptr<Pinned> result;
    bool downloaded = true;
};

/// Sends one launch through the device in chunks. Each stream has a window on each buffer that has `per_block`, and
/// the kernel gets the address at which the whole buffer would start. So the data may be larger than the device.
class ChunkPipeline {
public:
    struct Shape {
        std::int64_t chunks = 1;
        int streams = 1;
    };

    /// Starts with one chunk per stream, then tries fewer streams and smaller chunks until the windows fit in `bytes`.
    /// Throws KernelFailure (limits) if they cannot fit.
    static Shape fit(const Variant& variant, const Streaming& streaming, std::size_t bytes);

    /// The variant must outlive it.
    ChunkPipeline(Workspace& workspace, const Variant& variant, std::size_t axis, Shape shape);

    /// Queues one run between two marks. With `mark_stages`, each chunk adds four more between those.
    void queue(const std::vector<HostSide>& hosts, bool mark_stages = false);
    /// Queues the chunks' uploads on one stream and their downloads on another, between two marks.
    void queue_both_ways(const std::vector<HostSide>& hosts);

private:
    struct Chunk {
        AxisRange stretch;
        std::vector<std::byte*> bases; ///< Where each buffer would start.
        KernelCall call;
    };

    void upload(const Chunk& chunk, const std::vector<HostSide>& hosts, bool windowed, int stream);
    void download(const Chunk& chunk, const std::vector<HostSide>& hosts, bool windowed, int stream);

    Device& device_;
    const Variant& variant_;
    std::int64_t steps_;
    int streams_;
    std::shared_ptr<Module> module_;
    std::vector<SymbolData> symbols_;
    std::vector<std::shared_ptr<Allocation>> memory_;
    std::vector<Chunk> chunks_;
};

} // namespace gputune
