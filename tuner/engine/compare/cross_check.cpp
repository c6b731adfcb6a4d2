#include "tuner/engine/compare/cross_check.hpp"

#include <algorithm>

namespace gputune::gate {
namespace {

const Buffer* find_by_name(const Variant& variant, const Buffer& output) {
    const Buffer* found = nullptr;
    for_each_output(variant, [&](const Buffer& other) {
        found =
            found == nullptr && other.name == output.name && other.is_variable == output.is_variable ? &other : found;
    });
    return found;
}

/// Checks each output as `model` checks the output of the same name. Outputs that `model` lacks are not checked.
void check_like(Variant& variant, const Variant& model) {
    for_each_output(variant, [&](Buffer& output) {
        const Buffer* like = find_by_name(model, output);
        output.verify = like != nullptr ? like->verify : Verify::never;
        output.tolerance = like != nullptr ? like->tolerance : std::nullopt;
        output.terms = like != nullptr ? like->terms : output.terms;
        output.rounding.reset();
    });
}

/// The default tolerance is wider for a type with a shorter mantissa.
bool is_less_precise(Scalar now, Scalar before) {
    return is_floating(now) && now != before &&
           (!is_floating(before) || size_of(now) < size_of(before) || now == Scalar::bfloat16);
}

bool size_follows_a_parameter(const BoundJob& job, const Buffer& buffer) {
    const std::vector<BufferSpec>& specs = job.job->pipeline.buffers;
    const auto spec = std::ranges::find(specs, buffer.name, &BufferSpec::name);
    return spec != specs.end() && spec->size && std::ranges::any_of(job.parameters, [&](const Parameter& parameter) {
               return spec->size->uses(parameter.name);
           });
}

} // namespace

std::optional<CrossCheck> cross_check(const MeasureRequest& now, const MeasureRequest& before, Trust trust) {
    CrossCheck cross{.request = {.variant = now.variant, .sampling = {.max_samples = 0}}};
    Variant& checked = cross.request.variant;
    check_like(checked, before.variant);
    bool uses_kernel = trust.in_reference_kernel;
    bool more_terms = false;
    for_each_output(checked, [&](Buffer& output) {
        const Buffer& as_edited = *find_by_name(now.variant, output);
        const bool same_check = output.verify == as_edited.verify && output.tolerance == as_edited.tolerance;
        // More inputs or threads per result widen the default tolerance.
        const bool edit_adds_terms = as_edited.terms > output.terms;
        cross.changes_the_check |= !same_check && output.verify != Verify::never;
        // An `expect` that is only a sum cannot say what each element should be.
        if (output.verify != Verify::sum && output.expected.size() != output.count * size_of(output.expected_type)) {
            output.expected = {};
        }
        const bool has_kernel = trust.in_reference_kernel && !output.is_variable && !as_edited.expected;
        more_terms |= edit_adds_terms && output.verify != Verify::never;
        if (output.expected && same_check && !edit_adds_terms && !trust.doubts_rounding) {
            output.verify = Verify::never;
        }
        const bool needs_reference = output.verify != Verify::never && !output.expected;
        uses_kernel &= !needs_reference || has_kernel || output.is_variable;
        cross.uses_baselines_output |= needs_reference && !has_kernel;
    });
    Variant baseline = before.variant;
    for_each_output(baseline, [&](Buffer& output) {
        const Buffer* own = find_by_name(checked, output);
        // A variable that the edit no longer sets has no counterpart.
        cross.uses_baselines_output |= own == nullptr && output.is_variable && output.verify != Verify::never;
        output.verify = own != nullptr ? own->verify : output.is_variable ? output.verify : Verify::never;
        output.expected = own != nullptr && own->expected ? output.expected : Blob();
        output.rounding.reset();
    });
    if (!cross.uses_baselines_output && !cross.changes_the_check && !more_terms && !trust.doubts_rounding) {
        return std::nullopt;
    }
    if (uses_kernel) {
        cross.request.references.push_back(now.references.front());
        check_like(cross.request.references.back().variant, checked);
    }
    cross.request.references.push_back({baseline, "the baseline"});
    cross.baselines_rounding = {baseline, cross.request.references};
    return cross;
}

std::optional<std::string> dropped_buffer(const Variant& now, const Variant& before) {
    std::optional<std::string> dropped;
    for_each_output(before, [&](const Buffer& old) {
        const Buffer* output = find_by_name(now, old);
        if (!dropped && old.verify != Verify::never &&
            (output != nullptr ? output->verify == Verify::never : !old.is_variable)) {
            dropped = fmt::format("the baseline verified '{}', which {}", old.name,
                                  output == nullptr ? "the job no longer has" : "now has `verify: false`");
        } else if (!dropped && old.verify != Verify::never && output != nullptr &&
                   is_less_precise(output->type, old.type)) {
            dropped = fmt::format("the baseline verified '{}' as {}, and it is now {}, which is less precise", old.name,
                                  name_of(old.type), name_of(output->type));
        }
    });
    return dropped;
}

std::optional<std::string> resized_buffer(const BoundJob& job, const Variant& now, const Variant& before) {
    for (const Buffer& buffer : now.buffers) {
        const Buffer* old = find_by_name(before, buffer);
        if (old != nullptr && old->count != buffer.count &&
            (old->verify == Verify::elements || old->verify == Verify::sorted) &&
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
        const Buffer* old = find_by_name(before, buffer);
        if (old != nullptr && old->initial.id() != buffer.initial.id()) {
            names.push_back(buffer.name);
        }
    }
    return names;
}

} // namespace gputune::gate
