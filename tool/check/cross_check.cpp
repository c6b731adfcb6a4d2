#include "tool/check/cross_check.hpp"

#include <algorithm>

namespace gputune::gate {
namespace {

const Buffer* namesake_in(const Variant& variant, const Buffer& buffer) {
    const auto found = std::ranges::find(variant.buffers, buffer.name, &Buffer::name);
    return found == variant.buffers.end() ? nullptr : &*found;
}

bool lacks_a_truth(const Buffer& buffer) {
    return buffer.verify != Verify::never && !buffer.expected;
}

bool size_follows_a_parameter(const BoundJob& job, const Buffer& buffer) {
    const std::vector<BufferSpec>& specs = job.job->pipeline.buffers;
    const auto spec = std::ranges::find(specs, buffer.name, &BufferSpec::name);
    return spec != specs.end() && spec->size && std::ranges::any_of(job.parameters, [&](const Parameter& parameter) {
               return spec->size->uses(parameter.name);
           });
}

} // namespace

std::optional<MeasureRequest> cross_check(const Variant& now, const Variant& before) {
    MeasureRequest request{
        .variant = now, .reference = before, .reference_name = "the baseline", .sampling = {.max_samples = 0}};
    for (Buffer& buffer : request.variant.buffers) {
        if (!lacks_a_truth(buffer) || namesake_in(before, buffer) == nullptr) {
            buffer.verify = Verify::never;
        }
    }
    for (Buffer& buffer : request.reference->buffers) {
        const Buffer* compared = namesake_in(request.variant, buffer);
        buffer.verify = compared != nullptr ? compared->verify : Verify::never;
        buffer.tolerance = compared != nullptr ? compared->tolerance : std::nullopt;
        buffer.expected = {};
    }
    return std::ranges::any_of(request.variant.buffers, lacks_a_truth) ? std::optional(request) : std::nullopt;
}

std::optional<std::string> dropped_buffer(const Variant& now, const Variant& before) {
    for (const Buffer& old : before.buffers) {
        const Buffer* buffer = namesake_in(now, old);
        if (old.verify != Verify::never && (buffer == nullptr || buffer->verify == Verify::never)) {
            return fmt::format("the baseline verified '{}', which {}", old.name,
                               buffer == nullptr ? "the job no longer has" : "now has `verify: false`");
        }
    }
    return std::nullopt;
}

std::optional<std::string> resized_buffer(const BoundJob& job, const Variant& now, const Variant& before) {
    for (const Buffer& buffer : now.buffers) {
        const Buffer* old = namesake_in(before, buffer);
        if (old != nullptr && old->count != buffer.count && old->verify == Verify::elements &&
            !size_follows_a_parameter(job, buffer)) {
            return fmt::format("'{}' has {} elements, and {} in the baseline, so the two do not do the same work",
                               buffer.name, buffer.count, old->count);
        }
    }
    return std::nullopt;
}

bool same_code(const Variant& a, const Variant& b) {
    const auto hash_of = [](const Program& program) { return program.binary.value().hash; };
    return std::ranges::equal(a.programs, b.programs, {}, hash_of, hash_of);
}

std::vector<std::string> changed_inputs(const Variant& now, const Variant& before) {
    std::vector<std::string> names;
    for (const Buffer& buffer : now.buffers) {
        const Buffer* old = namesake_in(before, buffer);
        if (old != nullptr && old->initial.id() != buffer.initial.id()) {
            names.push_back(buffer.name);
        }
    }
    return names;
}

} // namespace gputune::gate
