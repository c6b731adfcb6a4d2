#include "profiler/measure/streamer.hpp"

#include "profiler/base/machine.hpp"
#include "profiler/base/statistics.hpp"
#include "profiler/device/launch_checks.hpp"
#include "profiler/measure/self_test.hpp"
#include "profiler/protocol/scheduling.hpp"
#include "profiler/verify/mismatch.hpp"

#include <algorithm>

namespace gputune {
namespace {

/// A run moves its data as well, so it may take this many launch timeouts.
constexpr std::size_t run_timeouts = 6;

/// Extracts each chunk's times from a run with `mark_stages`.
std::vector<ChunkTimes> chunk_times(const std::vector<Span>& marks, int streams) {
    std::vector<ChunkTimes> chunks((marks.size() - 2) / 4);
    for (std::size_t chunk = 0; chunk < chunks.size(); ++chunk) {
        chunks[chunk].stream = static_cast<int>(chunk % streams);
        for (std::size_t stage = 0; stage < 4; ++stage) {
            chunks[chunk].ms[stage] = marks[1 + 4 * chunk + stage].start_ms - marks.front().start_ms;
        }
    }
    return chunks;
}

} // namespace

void Streamer::find_hosts(const Variant& variant) {
    std::vector<HostSide> hosts;
    for (std::size_t index = 0; index < variant.buffers.size(); ++index) {
        const Buffer& buffer = variant.buffers[index];
        const bool fits = index < hosts_.size() && hosts_[index].result->blob.size() == buffer.bytes();
        hosts.push_back({buffer.initial ? pins_.pin(buffer.initial) : nullptr,
                         fits ? hosts_[index].result : pins_.pin(fresh_blob(buffer.bytes()))});
    }
    hosts_ = std::move(hosts);
}

std::size_t Streamer::usable_bytes(const Streaming& streaming) {
    return streaming_bytes(device_.free_bytes() + workspace_.idle_bytes(), streaming.memory_limit);
}

void Streamer::run_checked(ChunkPipeline& pipeline, std::uint8_t poison) {
    constexpr std::size_t piece = std::size_t{4} << 20U;
    std::vector<HostSide> hosts = hosts_;
    for (HostSide& host : hosts) {
        host.downloaded = true;
        if (!host.source) {
            host.source = host.result;
            const std::span<std::byte> bytes = host.result->blob.bytes();
            for_each_piece(bytes.size(), piece, [&](std::size_t begin, std::size_t end) {
                std::ranges::fill(bytes.subspan(begin, end - begin), std::byte{poison});
            });
        }
    }
    pipeline.queue(hosts);
    device_.finish();
}

void Streamer::note_written(const Variant& variant, const std::vector<bool>& unchanged) {
    std::vector<bool>& written = written_[identity_of(variant)];
    written.clear();
    for (std::size_t index = 0; index < variant.buffers.size(); ++index) {
        written.push_back(variant.buffers[index].verify != Verify::never && !unchanged.at(index));
    }
}

void Streamer::find_written_on_host(const Variant& variant, ChunkPipeline& pipeline) {
    watch_.run(device_, run_timeouts, 1, [&] { run_checked(pipeline, reference_poison); });
    std::vector<bool> unchanged(hosts_.size());
    std::transform(hosts_.begin(), hosts_.end(), unchanged.begin(), [](const HostSide& host) {
        return host.source && same_bytes(host.source->blob, host.result->blob);
    });
    note_written(variant, unchanged);
}

std::vector<OutputCheck> Streamer::verify_on_device(const MeasureRequest& request, ChunkPipeline::Shape shape) {
    const Variant& variant = request.variant;
    Staged whole(workspace_, variant);
    const Expectations expectations = expectations_.checked(whole, request.references);
    ChunkPipeline pipeline(workspace_, variant, request.streaming->axis, shape);
    const VerifiedRun verified = verify(whole, watch_, expectations, [&](Staged& staged) {
        run_checked(pipeline, staged.last_poison());
        staged.mark_changed();
        for (std::size_t index = 0; index < hosts_.size(); ++index) {
            device_.copy(staged.memory(index).data.get(), hosts_[index].result->data(), staged.memory(index).size, 0);
        }
    });
    note_written(variant, verified.unchanged);
    return verified.checks;
}

std::vector<OutputCheck> Streamer::verify_on_host(const Variant& variant, ChunkPipeline& pipeline) {
    find_written_on_host(variant, pipeline);
    const std::vector<bool>& written = written_.at(identity_of(variant));
    std::vector<OutputCheck> checks;
    for (std::size_t index = 0; index < hosts_.size(); ++index) {
        const Buffer& buffer = variant.buffers[index];
        if (buffer.expected) {
            const Expected expected = expected_on_host(buffer, "`expect`");
            refuse_idle_kernels(host_comparer(), buffer, expected);
            checks.push_back(require_match(
                check_output(host_comparer(), buffer, hosts_[index].result->data(), expected, reference_poison)));
        } else if (written[index]) {
            throw InputError("the job's data is too large for an unsliced run on the device, so nothing says what '{}' "
                             "should hold: give it an `expect`",
                             buffer.name);
        } else {
            checks.push_back(
                {.name = buffer.name,
                 .kind = buffer.verify == Verify::never ? OutputCheck::Kind::none : OutputCheck::Kind::unchanged,
                 .count = buffer.count});
        }
    }
    return checks;
}

void Streamer::skip_inputs(const Variant& variant, ChunkPipeline& pipeline) {
    const Hash identity = identity_of(variant);
    if (!written_.contains(identity)) {
        find_written_on_host(variant, pipeline);
    }
    for (std::size_t index = 0; index < hosts_.size(); ++index) {
        hosts_[index].downloaded = written_[identity].at(index);
    }
}

std::vector<double> Streamer::time_runs(int count, const std::function<void()>& queue) {
    std::vector<double> times;
    watch_.run(device_, run_timeouts, count, [&] {
        // Queue one run at a time, or the host could run ahead and hide its API overhead.
        for (int run = 0; run < count; ++run) {
            queue();
            const std::vector<Span> marks = device_.finish();
            times.push_back(marks.back().start_ms - marks.front().start_ms);
        }
    });
    return times;
}

Measurement Streamer::answer(const MeasureRequest& request) {
    const Variant& variant = request.variant;
    const std::size_t usable = usable_bytes(*request.streaming);
    const ChunkPipeline::Shape shape = ChunkPipeline::fit(variant, *request.streaming, usable);
    const bool roomy = has_room_to_verify(variant, usable);
    find_hosts(variant);
    Measurement measurement;
    if (request.verify && roomy) {
        measurement.checks = verify_on_device(request, shape);
    }
    ChunkPipeline pipeline(workspace_, variant, request.streaming->axis, shape);
    if (request.verify && !roomy) {
        measurement.checks = verify_on_host(variant, pipeline);
    }
    skip_inputs(variant, pipeline);

    if (request.return_outputs && request.verify) {
        for (const HostSide& host : hosts_) {
            const Blob& output = measurement.outputs.emplace_back(fresh_blob(host.result->blob.size()));
            std::ranges::copy(host.result->blob.bytes(), output.bytes().begin());
        }
    }
    if (request.sampling.max_samples > 0) {
        measurement.samples_ms = take_samples(
            request.sampling, [&](int count) { return time_runs(count, [&] { pipeline.queue(hosts_); }); });
    }
    measurement.launches = watch_.state().launches;
    return measurement;
}

Stages Streamer::answer(const StagesRequest& request) {
    const Variant& variant = request.variant;
    const std::size_t axis = request.streaming.axis;
    const std::size_t usable = usable_bytes(request.streaming);
    const auto least_of_some = [&](const std::function<void()>& queue) {
        const std::vector<double> times =
            take_samples({.max_samples = 8}, [&](int count) { return time_runs(count, queue); });
        return std::ranges::min(times);
    };
    const auto marks_of = [&](ChunkPipeline& pipeline) {
        return watch_.run(device_, run_timeouts, 1, [&] { pipeline.queue(hosts_, true); });
    };
    find_hosts(variant);

    Stages stages;
    const ChunkPipeline::Shape serial = ChunkPipeline::fit(variant, {1, axis}, usable);
    double serial_ms = 0;
    {
        ChunkPipeline pipeline(workspace_, variant, axis, serial);
        skip_inputs(variant, pipeline);
        serial_ms = least_of_some([&] { pipeline.queue(hosts_); });
        std::array<std::vector<double>, 4> samples;
        for (int run = 0; run < 3; ++run) {
            const std::vector<Span> marks = marks_of(pipeline);
            samples[3].push_back(marks.back().start_ms - marks.front().start_ms);
            for (std::size_t stage = 0; stage < 3; ++stage) {
                double& total = samples[stage].emplace_back();
                for (const ChunkTimes& chunk : chunk_times(marks, 1)) {
                    total += chunk.ms[stage + 1] - chunk.ms[stage];
                }
                samples[3].back() -= total;
            }
        }
        stages = {median(samples[0]), median(samples[1]), median(samples[2]), median(samples[3]),
                  least_of_some([&] { pipeline.queue_both_ways(hosts_); })};
    }
    constexpr std::int64_t more_chunks = 16;
    if (const std::int64_t chunks = std::min(serial.chunks + more_chunks, variant.launches[0].grid[axis]);
        chunks > serial.chunks) {
        ChunkPipeline pipeline(workspace_, variant, axis, {chunks, 1});
        const double extra_ms = least_of_some([&] { pipeline.queue(hosts_); }) - serial_ms;
        stages.chunk_ms = std::max(extra_ms, 0.0) / static_cast<double>(chunks - serial.chunks);
    }
    const ChunkPipeline::Shape shape = ChunkPipeline::fit(variant, request.streaming, usable);
    ChunkPipeline pipeline(workspace_, variant, axis, shape);
    // The first run creates the streams.
    marks_of(pipeline);
    stages.timeline = chunk_times(marks_of(pipeline), shape.streams);
    return stages;
}

} // namespace gputune
