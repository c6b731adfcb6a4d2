#include "profiler/measure/host_check.hpp"

#include "profiler/base/parallel.hpp"
#include "profiler/measure/truth.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <random>

namespace gputune {
namespace {

Difference compare_on_all_cores(const Comparison& comparison) {
    constexpr std::size_t piece = std::size_t{1} << 20U;
    std::vector<Difference> parts(comparison.count / piece + 1);
    for_each_piece(comparison.count, piece, [&](std::size_t begin, std::size_t end) {
        parts[begin / piece] = compare_on_host(comparison, begin, end);
    });
    Difference total;
    for (const Difference& part : parts) {
        merge_into(total, part);
    }
    return total;
}

/// As much of a device as comparing takes.
class HostMemory final : public Device {
public:
    void copy(std::byte* to, const std::byte* from, std::size_t bytes, int /*stream*/) override {
        std::memcpy(to, from, bytes);
    }
    std::vector<Difference> compare(std::span<const Comparison> comparisons) override {
        std::vector<Difference> differences(comparisons.size());
        std::ranges::transform(comparisons, differences.begin(), compare_on_all_cores);
        return differences;
    }
    std::vector<Span> finish() override { return {}; }

private:
    [[noreturn]] static void unused() { throw std::logic_error("the host's memory is only compared"); }
    [[nodiscard]] const DeviceInfo& info() const override { unused(); }
    std::unique_ptr<Module> load(const Binary& /*binary*/) override { unused(); }
    Memory allocate(std::size_t /*bytes*/, const std::string& /*name*/) override { unused(); }
    [[nodiscard]] std::size_t free_bytes() const override { unused(); }
    std::shared_ptr<void> pin(std::span<std::byte> /*host*/) override { unused(); }
    void fill(std::byte* /*to*/, std::uint8_t /*value*/, std::size_t /*bytes*/) override { unused(); }
    void flush_cache() override { unused(); }
    void mark(int /*stream*/) override { unused(); }
    void wait_for(int /*stream*/, int /*other*/) override { unused(); }
};

} // namespace

std::optional<std::string> find_mismatch_on_host(const Buffer& buffer, const Blob& actual, const std::string& source) {
    if (buffer.expected_type == buffer.type && same_bytes(actual, buffer.expected)) {
        return std::nullopt;
    }
    const std::shared_ptr<std::byte> borrowed(std::shared_ptr<void>(), buffer.expected.bytes().data());
    Truth truth{.source = source,
                .type = buffer.expected_type,
                .count = buffer.expected.size() / size_of(buffer.expected_type),
                .values = std::make_shared<Allocation>(Allocation{{borrowed, buffer.expected.size()}}),
                .may_hold_nan = true};
    HostMemory host;
    summarise(host, truth);
    return find_mismatch(host, buffer, actual.bytes().data(), truth, reference_poison);
}

bool same_bytes(const Blob& one, const Blob& other) {
    if (one.size() != other.size() || one.id() == other.id()) {
        return one.size() == other.size();
    }
    return compare_on_all_cores({.count = one.size(), .actual = one.bytes().data(), .expected = other.bytes().data()})
               .mismatches == 0;
}

Blob fresh_blob(std::size_t bytes) {
    std::random_device entropy;
    return {hash_bytes(fmt::format("{} {} {}", entropy(), entropy(), entropy())), bytes};
}

} // namespace gputune
