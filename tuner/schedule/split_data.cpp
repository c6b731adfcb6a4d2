#include "tuner/schedule/split_data.hpp"

#include "profiler/job/expression/expression.hpp"
#include "profiler/verify/mismatch.hpp"
#include "tuner/schedule/task.hpp"

#include <algorithm>
#include <numeric>

namespace gputune {
namespace {

template <class Number>
void merge_as(Merge merge, std::span<std::byte> total, const std::byte* part) {
    auto* const sums = reinterpret_cast<Number*>(total.data());
    const auto* const terms = reinterpret_cast<const Number*>(part);
    for (std::size_t index = 0; index < total.size() / sizeof(Number); ++index) {
        const Number term = terms[index];
        if (merge != Merge::sum) {
            sums[index] = merge == Merge::min ? std::min(sums[index], term) : std::max(sums[index], term);
        } else if constexpr (std::is_integral_v<Number>) {
            // Overflow wraps, as in the device's atomics.
            __builtin_add_overflow(sums[index], term, &sums[index]);
        } else {
            sums[index] += term;
        }
    }
}

void merge_buffer(const Buffer& buffer, std::span<std::byte> total, const std::byte* part) {
    const Merge merge = buffer.slicing.merge;
    switch (buffer.type) {
    case Scalar::int8: return merge_as<std::int8_t>(merge, total, part);
    case Scalar::int16: return merge_as<std::int16_t>(merge, total, part);
    case Scalar::int32: return merge_as<std::int32_t>(merge, total, part);
    case Scalar::int64: return merge_as<std::int64_t>(merge, total, part);
    case Scalar::uint8: return merge_as<std::uint8_t>(merge, total, part);
    case Scalar::uint16: return merge_as<std::uint16_t>(merge, total, part);
    case Scalar::uint32: return merge_as<std::uint32_t>(merge, total, part);
    case Scalar::uint64: return merge_as<std::uint64_t>(merge, total, part);
    case Scalar::float32: return merge_as<float>(merge, total, part);
    case Scalar::float64: return merge_as<double>(merge, total, part);
    case Scalar::half:
    case Scalar::bfloat16: break;
    }
    for (std::size_t index = 0; index < buffer.count; ++index) {
        auto sum = load_scalar<double>(total.data(), buffer.type, index);
        const auto term = load_scalar<double>(part, buffer.type, index);
        merge_as<double>(merge, std::as_writable_bytes(std::span(&sum, 1)), reinterpret_cast<const std::byte*>(&term));
        store_scalar(total.data(), buffer.type, index, sum);
    }
}

} // namespace

SplitData::SplitData(std::vector<Variant> variants, std::size_t axis, bool keeps_previous)
    : variants_(std::move(variants)), axis_(axis), keeps_previous_(keeps_previous),
      hosts_(variants_.size(), std::vector<Blob>(buffers().size() * roles)), fed_by_(buffers().size()) {
    for (std::size_t index = 0; index < buffers().size(); ++index) {
        if (const std::optional<std::size_t> fed = buffers()[index].slicing.feeds) {
            if (!buffers()[*fed].initial || fed_by_[*fed]) {
                throw InputError(
                    "'{}' feeds '{}', which must have a `fill` for the first iteration, and no other feeder",
                    buffers()[index].name, buffers()[*fed].name);
            }
            fed_by_[*fed] = index;
        }
    }
    for (std::size_t index = 0; index < buffers().size(); ++index) {
        add_hosts(index);
    }
    if (variants_.size() > 1) {
        find_units();
    }
}

void SplitData::add_hosts(std::size_t index) {
    const Buffer& buffer = buffers()[index];
    const Slicing& slicing = buffer.slicing;
    const bool merged = slicing.merge != Merge::none && variants_.size() > 1;
    const bool written = is_written(buffer) || slicing.merge != Merge::none || slicing.feeds;
    const bool joinable = slicing.per_block > 0 || merged || variants_.size() == 1;
    const bool wanted = buffer.verify != Verify::never || slicing.feeds;
    if (written && wanted && !joinable) {
        throw InputError("the kernel writes '{}', and nothing says how to join the devices' parts of it: give it "
                         "`per_block` or `merge`, "
                         "or `verify: false` if it is scratch space",
                         buffer.name);
    }
    if (merged && !buffer.initial) {
        throw InputError("'{}' has `merge`, so it needs a `fill` to start from", buffer.name);
    }
    const bool kept = written && joinable;
    const auto blob_if = [&](bool needed) { return needed ? fresh_blob(buffer.bytes()) : Blob(); };
    const std::array<Blob, roles> shared = {Blob(), blob_if(kept), blob_if(kept && takes_turns(index)),
                                            blob_if(kept && has_feeds() && variants_.size() > 1), blob_if(merged)};
    for (std::size_t device = 0; device < variants_.size(); ++device) {
        const Buffer& own = variants_[device].buffers.at(index);
        if ((kept || fed_by_[index]) && (own.count != buffer.count || own.type != buffer.type)) {
            throw InputError("the size or type of '{}' differs between the devices' configurations: pin the parameters "
                             "that it follows with --set",
                             buffer.name);
        }
        std::ranges::copy(shared, hosts_[device].begin() + static_cast<std::ptrdiff_t>(host(index, initial)));
        hosts_[device][host(index, initial)] = written || fed_by_[index] ? own.initial : Blob();
        hosts_[device][host(index, partial)] = blob_if(merged);
    }
}

void SplitData::find_units() {
    const auto per_block = [&](std::size_t device, std::size_t buffer) {
        return static_cast<std::int64_t>(variants_[device].buffers[buffer].slicing.per_block);
    };
    const auto steps = [&](std::size_t device) { return variants_[device].launches.front().grid[axis_]; };
    const auto guide = static_cast<std::size_t>(
        std::ranges::find_if(buffers(), [](const Buffer& buffer) { return buffer.slicing.per_block > 0; }) -
        buffers().begin());
    const bool guided = guide < buffers().size();
    std::int64_t unit = 1;
    for (std::size_t device = 0; guided && device < variants_.size(); ++device) {
        unit = std::lcm(unit, std::max<std::int64_t>(per_block(device, guide), 1));
    }
    units_ = steps(0);
    for (std::size_t device = 0; device < variants_.size(); ++device) {
        const std::int64_t in_unit =
            steps_per_unit_.emplace_back(guided ? unit / std::max<std::int64_t>(per_block(device, guide), 1) : 1);
        units_ = std::min(units_, (steps(device) + in_unit - 1) / in_unit);
        bool aligned = guided || steps(device) == steps(0);
        for (std::size_t buffer = 0; buffer < buffers().size(); ++buffer) {
            aligned = aligned && per_block(device, buffer) * in_unit == per_block(0, buffer) * steps_per_unit_[0];
        }
        if (!aligned) {
            throw InputError(
                "the devices' configurations cut the work at different places: give a buffer a `per_block` that says "
                "how much of it a block takes, or pin the parameters that shape the grid with --set");
        }
    }
}

bool SplitData::has_feeds() const {
    return std::ranges::any_of(fed_by_, [](const auto& feeder) { return feeder.has_value(); });
}

HoldRequest SplitData::hold(std::size_t device) const {
    return {.variant = variants_[device], .hosts = hosts_[device]};
}

bool SplitData::takes_turns(std::size_t buffer) const {
    return keeps_previous_ || buffers()[buffer].slicing.feeds;
}

std::size_t SplitData::destination(std::size_t buffer, std::int64_t iteration) const {
    return host(buffer, takes_turns(buffer) && iteration % 2 == 1 ? other_result : result);
}

std::size_t SplitData::source(std::size_t buffer) const {
    return fed_by_[buffer] && iteration_ > 0 ? destination(*fed_by_[buffer], iteration_ - 1) : host(buffer, initial);
}

void SplitData::begin_iteration(std::int64_t number) {
    iteration_ = number;
    const std::vector<Blob>& blobs = hosts_.front();
    for (std::size_t index = 0; index < buffers().size(); ++index) {
        if (blobs[host(index, partial)]) {
            std::ranges::copy(blobs[source(index)].bytes(), blobs[destination(index, iteration_)].bytes().begin());
        }
    }
}

TurnRequest SplitData::whole_turn(bool to_truth) const {
    TurnRequest request;
    for (std::size_t index = 0; index < buffers().size(); ++index) {
        const std::size_t to = to_truth ? host(index, truth) : destination(index, iteration_);
        if (hosts_.front()[source(index)]) {
            request.uploads.push_back({index, source(index), 0, buffers()[index].bytes()});
        }
        if (hosts_.front()[to]) {
            request.downloads.push_back({index, to, 0, buffers()[index].bytes()});
        }
    }
    return request;
}

TurnRequest SplitData::unsliced_turn() {
    truth_is_fresh_ = true;
    return whole_turn(true);
}

TurnRequest SplitData::turn(std::size_t device, Portion portion) const {
    TurnRequest request = whole_turn(false);
    if (variants_.size() == 1) {
        return request;
    }
    const Variant& variant = variants_[device];
    const Extent& grid = variant.launches.front().grid;
    const std::int64_t steps = grid[axis_];
    const std::int64_t first = portion.first * steps_per_unit_[device];
    const AxisRange stretch{first, portion.first + portion.count == units_ ? steps - first
                                                                           : portion.count * steps_per_unit_[device]};
    request.range = blocks_of(grid, axis_, stretch);
    for (Transfer& upload : request.uploads) {
        const Buffer& buffer = variant.buffers[upload.buffer];
        const ByteRange part = needed_bytes(buffer, steps, stretch);
        upload = {upload.buffer, buffer.slicing.merge == Merge::sum ? host(upload.buffer, zeros) : upload.host,
                  part.offset, part.bytes};
    }
    for (Transfer& download : request.downloads) {
        const Buffer& buffer = variant.buffers[download.buffer];
        const ByteRange part = owned_bytes(buffer, steps, stretch);
        download = {download.buffer,
                    buffer.slicing.merge != Merge::none ? host(download.buffer, partial) : download.host, part.offset,
                    part.bytes};
    }
    return request;
}

void SplitData::merge_from(std::size_t device) {
    const std::vector<Blob>& blobs = hosts_[device];
    for (std::size_t index = 0; index < buffers().size(); ++index) {
        if (const Blob& part = blobs[host(index, partial)]) {
            merge_buffer(buffers()[index], blobs[destination(index, iteration_)].bytes(), part.bytes().data());
        }
    }
}

std::vector<Blob> SplitData::outputs() const {
    std::vector<Blob> blobs;
    blobs.reserve(buffers().size());
    for (std::size_t index = 0; index < buffers().size(); ++index) {
        blobs.push_back(hosts_.front()[destination(index, iteration_)]);
    }
    return blobs;
}

std::vector<std::pair<Buffer, Blob>> SplitData::results_to_check() const {
    std::vector<std::pair<Buffer, Blob>> checks;
    const std::vector<Blob> results = outputs();
    for (std::size_t index = 0; index < buffers().size(); ++index) {
        if (results[index] && buffers()[index].verify != Verify::never) {
            auto& [buffer, actual] = checks.emplace_back(buffers()[index], results[index]);
            buffer.expected = truth_is_fresh_ ? hosts_.front()[host(index, truth)] : buffer.expected;
            // The fill applies only to the first iteration.
            buffer.initial = truth_is_fresh_ ? Blob() : buffer.initial;
            // Map the blobs now, on the thread that makes all other use of them.
            static_cast<void>(actual.bytes());
            static_cast<void>(buffer.expected.bytes());
        }
    }
    return checks;
}

} // namespace gputune
