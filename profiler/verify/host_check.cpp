#include "profiler/verify/host_check.hpp"

#include "profiler/base/machine.hpp"
#include "profiler/verify/mismatch.hpp"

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

class HostComparer final : public Comparer {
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
};

} // namespace

Comparer& host_comparer() {
    static HostComparer comparer;
    return comparer;
}

Expected expected_on_host(const Buffer& buffer, const std::string& source) {
    Expected expected{.source = source,
                      .type = buffer.expected_type,
                      .count = buffer.expected.size() / size_of(buffer.expected_type),
                      .values = buffer.expected.map_read_only(),
                      .fill = buffer.initial.map_read_only(),
                      .measured = buffer.rounding.value_or(Rounding{}).allowed.map_read_only(),
                      .is_the_fill = buffer.expects_its_fill()};
    expected.summary = summarise(host_comparer(), buffer, expected);
    return expected;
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
