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

/// A buffer that has only been added is scratch space or a new result. One that replaces another may be its output
/// under a new name, which would go unchecked.
void refuse_renamed_buffers(const Variant& now, const Variant& before) {
    const auto added = std::ranges::find_if(now.buffers, [&](const Buffer& buffer) {
        return lacks_a_truth(buffer) && namesake_in(before, buffer) == nullptr;
    });
    const auto removed = std::ranges::find_if(before.buffers, [&](const Buffer& buffer) {
        return buffer.verify != Verify::never && namesake_in(now, buffer) == nullptr;
    });
    const bool has_expectations =
        std::ranges::any_of(now.buffers, [](const Buffer& buffer) { return static_cast<bool>(buffer.expected); });
    if (added != now.buffers.end() && removed != before.buffers.end() && !has_expectations) {
        throw InputError(
            "the baseline has a buffer '{}' where this has '{}', so their outputs cannot be compared: keep "
            "the name, or add an `expect` or a `reference`",
            removed->name, added->name);
    }
}

} // namespace

std::optional<MeasureRequest> cross_check(const Variant& now, const Variant& before) {
    refuse_renamed_buffers(now, before);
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
