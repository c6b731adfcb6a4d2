#include "profiler/client/slicing.hpp"

#include "profiler/protocol/scheduling.hpp"

#include <algorithm>
#include <charconv>

namespace gputune {
namespace {

std::size_t stream_memory_limit() {
    const std::string text = environment_variable("GPUTUNE_STREAM_MIB").value_or("");
    std::uint32_t mebibytes = 0;
    const char* end = text.data() + text.size();
    if (!text.empty() && (std::from_chars(text.data(), end, mebibytes).ptr != end || mebibytes == 0)) {
        throw InputError("GPUTUNE_STREAM_MIB is '{}', and must be a whole number of mebibytes from 1 up", text);
    }
    return std::size_t{mebibytes} << 20U;
}

} // namespace

std::size_t cut_axis(const BoundJob& job, const Variant& variant, std::string_view purpose) {
    const std::vector<StepSpec>& steps = job.job->pipeline.steps;
    if (steps.size() != 1 || variant.launches.size() != 1) {
        throw InputError(
            "{}: only a job of one launch can be {}, since a later launch may need all that an earlier one wrote",
            steps.back().place, purpose);
    }
    return steps.front().grid.size() - 1;
}

std::optional<Fault> make_sliced(Executor& executor, Variant& variant, double* compile_ms,
                                 const std::stop_token& stop) {
    for (Program& program : variant.programs) {
        if (std::ranges::any_of(program.binary.value().kernels, &CompiledKernel::cooperative)) {
            return Fault{Status::compile,
                         "the source synchronises across the grid, so its grid cannot be cut into ranges"};
        }
        // The CPU device can launch a block range without a sliced build.
        if (executor.info().kind != DeviceKind::cpu) {
            program.request.instrumentation = Instrumentation::sliced;
            program.binary.reset();
        }
    }
    return compile_variant(executor, variant, compile_ms, stop);
}

bool outgrows_device(const Variant& variant, const DeviceInfo& device) {
    return !has_room_to_verify(variant, streaming_bytes(device.memory_bytes, stream_memory_limit()));
}

std::optional<Fault> add_streams(Executor& executor, MeasureRequest& request, const BoundJob& job, const Config& config,
                                 double* compile_ms, const std::stop_token& stop) {
    if (!job.tunes_streams) {
        return std::nullopt;
    }
    const std::size_t axis = cut_axis(job, request.variant, "sent through `streams`");
    if (std::ranges::all_of(request.variant.buffers,
                            [](const Buffer& buffer) { return buffer.slicing.per_block == 0; })) {
        throw InputError("{}: `streams` needs `per_block` on the buffers that can be sent in chunks, and none has it",
                         job.job->pipeline.steps.front().place);
    }
    constexpr std::int64_t most_streams = 1024;
    const auto* count = std::get_if<std::int64_t>(find_setting(config, streams_parameter));
    if (count == nullptr || *count < 1 || *count > most_streams) {
        throw InputError("{} must be a whole number from 1 to {}", streams_parameter, most_streams);
    }
    request.streaming = {static_cast<int>(*count), axis, stream_memory_limit()};
    return make_sliced(executor, request.variant, compile_ms, stop);
}

} // namespace gputune
