#include "profiler/classify/ceilings.hpp"

#include "embedded/ceiling_kernels.hpp"
#include "profiler/device/occupancy.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

namespace gputune {
namespace {

constexpr std::int64_t probe_threads = 256;
constexpr std::int64_t probe_chains = 12;

class ProbeMaker {
public:
    explicit ProbeMaker(const DeviceInfo& device)
        : on_gpu_(device.kind == DeviceKind::cuda), sms_(device.sms),
          tile_bytes_(probe_threads * (on_gpu_ ? 16 * 4 : 4 * 8)) {
        const std::string text(embedded::ceiling_kernels);
        request_.sources = {.files = {{"ceiling_kernels.cu", text}}, .hash = hash_bytes(text)};
        request_.defines = {{"THREADS", std::to_string(probe_threads)},
                            {"WORD", on_gpu_ ? "uint4" : "unsigned"},
                            {"WORDS", on_gpu_ ? "4" : "8"},
                            {"UNROLL", on_gpu_ ? "16" : "1"}};
        std::vector<std::string> names = {"read_memory", "update_memory", "fp32", "fp64"};
        if (on_gpu_) {
            request_.defines.push_back({"ON_GPU", "1"});
            names.insert(names.end(), {"read_past_l1", "fp16", "tensor"});
        }
        for (const std::string& name : names) {
            request_.kernels.push_back({.name = name, .block = on_gpu_ ? Extent{} : Extent{probe_threads, 1, 1}});
        }
        for (const Parameter& parameter : device.parameters) {
            request_.device_settings.push_back({parameter.name, parameter.values.front()});
        }
    }

    /// Reads `total` bytes from a working set of `bytes`. Both are powers of two.
    [[nodiscard]] CeilingProbe read(const std::string& level, std::int64_t bytes, std::int64_t total) const {
        const std::int64_t rounds = bytes == total ? 1 : 16;
        return {variant(level == "l2" ? "read_past_l1" : "read_memory", total / tile_bytes_ / rounds, bytes,
                        bytes / tile_bytes_, rounds),
                true, level, static_cast<double>(total)};
    }

    [[nodiscard]] CeilingProbe update(const std::string& level, std::int64_t bytes) const {
        const std::int64_t tiles = bytes / (probe_threads * 4);
        return {variant("update_memory", tiles, bytes, 1, 0), true, level, 2 * static_cast<double>(bytes)};
    }

    /// `each` is the number of operations per thread per instruction.
    [[nodiscard]] CeilingProbe arithmetic(const std::string& precision, std::int64_t each) const {
        const std::int64_t blocks = sms_ * 32;
        const std::int64_t rounds = on_gpu_ && precision != "tensor" ? 1024 : 256;
        return {variant(precision, blocks, 4, 1, rounds, blocks), false, precision,
                static_cast<double>(blocks * probe_threads * rounds * probe_chains * each)};
    }

private:
    [[nodiscard]] Variant variant(const std::string& kernel, std::int64_t blocks, std::int64_t data_bytes,
                                  std::int64_t first, std::int64_t second, std::int64_t sink_blocks = 1) const {
        const auto buffer = [](const char* name, std::int64_t bytes) {
            return Buffer{name, Scalar::uint32, static_cast<std::size_t>(bytes / 4), {}, Verify::never};
        };
        const auto pointer = [](const char* name, std::size_t index) {
            return Argument{name, {{name, TypeKind::pointer, std::string(sizeof(void*), '\0'), index}}};
        };
        const auto number = [](const char* name, std::int64_t value) {
            const auto bytes = std::bit_cast<std::array<char, 4>>(static_cast<std::uint32_t>(value));
            return Argument{name, {{name, TypeKind::integer, {bytes.begin(), bytes.end()}}}};
        };
        const auto index = std::ranges::find(request_.kernels, kernel, &KernelRequest::name) - request_.kernels.begin();
        return {.programs = {{request_}},
                .buffers = {buffer("data", data_bytes), buffer("sink", sink_blocks * probe_threads * 8)},
                .launches = {{.kernel = static_cast<std::size_t>(index),
                              .grid = {blocks, 1, 1},
                              .block = {probe_threads, 1, 1},
                              .arguments = {pointer("data", 0), pointer("sink", 1), number("first", first),
                                            number("second", second)}}}};
    }

    bool on_gpu_;
    std::int64_t sms_;
    std::int64_t tile_bytes_;
    CompileRequest request_;
};

std::int64_t power_of_two_within(std::int64_t value) {
    return static_cast<std::int64_t>(std::bit_floor(static_cast<std::uint64_t>(value)));
}

} // namespace

double amount_of(const Amounts& amounts, const std::string& name) {
    const auto found = amounts.find(name);
    return found == amounts.end() ? 0 : found->second;
}

double sum_of(const Amounts& amounts) {
    return std::accumulate(amounts.begin(), amounts.end(), 0.0,
                           [](double sum, const auto& entry) { return sum + entry.second; });
}

std::string largest_of(const Amounts& amounts) {
    const auto largest = std::ranges::max_element(amounts, {}, &Amounts::value_type::second);
    return largest == amounts.end() || largest->second <= 0 ? "" : largest->first;
}

std::vector<CeilingProbe> ceiling_probes(const DeviceInfo& device) {
    constexpr std::int64_t mebibyte = 1 << 20;
    const bool on_gpu = device.kind == DeviceKind::cuda;
    const std::int64_t cache = std::max(device.cache_bytes, mebibyte);
    std::int64_t far = std::clamp(cache * (on_gpu ? 32 : 4), 128 * mebibyte, 1024 * mebibyte);
    if (device.memory_bytes > 0) {
        far = std::min(far, device.memory_bytes / 8);
    }
    far = power_of_two_within(far);
    // Launches are short, so that on a busy machine some still run undisturbed.
    const std::int64_t near_total = power_of_two_within(device.sms * 32 * mebibyte);
    const std::int64_t near = power_of_two_within(cache / 4);

    const ProbeMaker make(device);
    std::vector probes = {on_gpu ? make.read("dram", far, far) : make.update("dram", far),
                          on_gpu ? make.read("l2", near, near_total) : make.update("cache", near),
                          make.read("l1", 16 << 10, 4 * near_total), make.arithmetic("fp32", 2),
                          make.arithmetic("fp64", 2)};
    if (on_gpu) {
        const std::int64_t depth = capability_of(device.architecture) >= 80 ? 16 : 8;
        probes.push_back(make.arithmetic("fp16", 4));
        probes.push_back(make.arithmetic("tensor", 2 * 16 * 8 * depth / device.warp_size));
    }
    return probes;
}

Ceilings rated_ceilings(const DeviceInfo& device) {
    const int capability = capability_of(device.architecture);
    const double flops_per_lane = 2 * device.sms * device.clock_hz;
    const int float_lanes = capability <= 80 ? 64 : 128;
    const bool wide_doubles = capability == 80 || capability == 90 || capability == 100;
    return {.bytes_per_second = {{"dram", device.rated_bytes_per_second}},
            .flops_per_second = {{"fp16", flops_per_lane * (capability == 80 || capability == 90 ? 256 : 128)},
                                 {"fp32", flops_per_lane * float_lanes},
                                 {"fp64", flops_per_lane * (wide_doubles ? float_lanes / 2 : 2)}}};
}

} // namespace gputune
