#include "profiler/measure/guarded_run.hpp"

namespace gputune {
namespace {

Comparison bytes_equal(const std::byte* actual, const std::byte* expected, std::size_t count) {
    return {.poison = guard_byte, .count = count, .actual = actual, .expected = expected};
}

} // namespace

GuardedRun run_guarded(Staged& staged, Watch& watch, std::uint8_t poison, const QueueRun& run) {
    Device& device = staged.device();
    staged.restore();
    staged.poison(poison);
    device.flush_cache();
    GuardedRun result{watch.run(device, staged.variant().launches.size(), 1, [&] { run(staged); })};

    std::vector<Comparison> comparisons;
    for (const auto& [buffer, memory, initial] : staged.outputs()) {
        const std::byte* data = memory.data.get();
        comparisons.push_back(bytes_equal(data - memory.guard_before, nullptr, memory.guard_before));
        comparisons.push_back(bytes_equal(data + memory.size, nullptr, memory.guard_after));
        comparisons.push_back(
            bytes_equal(data, initial ? initial->memory.data.get() : data, initial ? memory.size : 0));
    }
    const std::vector<Difference> differences = device.compare(comparisons);
    auto difference = differences.begin();
    for (const auto& [buffer, memory, initial] : staged.outputs()) {
        if (difference[0].mismatches > 0) {
            throw KernelFailure(Status::wrong, fmt::format("it writes before the start of {}", buffer.name));
        }
        if (difference[1].mismatches > 0) {
            throw KernelFailure(Status::wrong,
                                fmt::format("it writes {0}[{1}], past the end of {0}, which has {2} elements",
                                            buffer.name, buffer.count + difference[1].first / size_of(buffer.type),
                                            buffer.count));
        }
        result.unchanged.push_back(initial && difference[2].mismatches == 0);
        difference += 3;
    }
    return result;
}

} // namespace gputune
