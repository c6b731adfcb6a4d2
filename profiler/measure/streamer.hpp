#pragma once

#include "profiler/measure/chunk_pipeline.hpp"
#include "profiler/measure/expectations.hpp"

namespace gputune {

/// Verifies and times jobs that are sent through the device in chunks, from and to pinned memory.
class Streamer {
public:
    Streamer(Workspace& workspace, ExpectationMaker& expectations, Watch& watch, Pins& pins)
        : device_(workspace.device()), workspace_(workspace), expectations_(expectations), watch_(watch), pins_(pins) {}

    /// The request must have `streaming`.
    Measurement answer(const MeasureRequest& request);
    Stages answer(const StagesRequest& request);

private:
    /// Reuses the previous request's pinned host buffers where possible.
    void find_hosts(const Variant& variant);
    std::size_t usable_bytes(const Streaming& streaming);
    /// Runs the pipeline with poisoned outputs, and downloads every buffer.
    void run_checked(ChunkPipeline& pipeline, std::uint8_t poison);
    void note_written(const Variant& variant, const std::vector<bool>& unchanged);
    /// Finds the buffers that the kernel writes, at the cost of one checked run.
    void find_written_on_host(const Variant& variant, ChunkPipeline& pipeline);
    std::vector<OutputCheck> verify_on_device(const MeasureRequest& request, ChunkPipeline::Shape shape);
    std::vector<OutputCheck> verify_on_host(const Variant& variant, ChunkPipeline& pipeline);
    /// Leaves out the downloads of buffers that the kernel only reads.
    void skip_inputs(const Variant& variant, ChunkPipeline& pipeline);
    std::vector<double> time_runs(int count, const std::function<void()>& queue);

    Device& device_;
    Workspace& workspace_;
    ExpectationMaker& expectations_;
    Watch& watch_;
    Pins& pins_;
    std::vector<HostSide> hosts_;
    std::map<Hash, std::vector<bool>> written_; ///< Keyed by variant identity.
};

} // namespace gputune
