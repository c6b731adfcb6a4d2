#include "profiler/client/rounding.hpp"

#include <algorithm>

namespace gputune {

std::optional<Roundings> measure_rounding(Executor& executor, const RoundingRequest& request,
                                          const std::stop_token& stop) {
    Reply reply = executor.run(request, stop);
    auto* roundings = std::get_if<Roundings>(&reply);
    return roundings != nullptr ? std::optional(std::move(*roundings)) : std::nullopt;
}

void apply_rounding(Buffer& output, const Roundings& roundings) {
    const auto found = roundings.find(output.name);
    const std::size_t results = output.verify == Verify::sum ? 1 : output.count;
    const bool fits = found != roundings.end() && found->second.allowed.size() == results * sizeof(std::uint16_t);
    output.rounding = fits ? found->second : Rounding{};
}

void apply_rounding(Variant& variant, const Roundings& roundings) {
    for_each_output(variant, [&](Buffer& output) { apply_rounding(output, roundings); });
}

void apply_rounding(MeasureRequest& request, const Roundings& roundings) {
    apply_rounding(request.variant, roundings);
    // A reference is compared with its own second run.
    for (Reference& reference : request.references) {
        apply_rounding(reference.variant, roundings);
    }
}

Reply run_allowing_for_rounding(Executor& executor, MeasureRequest& request,
                                const std::function<std::optional<Roundings>()>& measure, const std::stop_token& stop) {
    Reply reply = executor.run(request, stop);
    const auto* fault = std::get_if<Fault>(&reply);
    if (fault == nullptr || !fault->may_be_rounding) {
        return reply;
    }
    apply_rounding(request, measure().value_or(Roundings{}));
    return executor.run(request, stop);
}

} // namespace gputune
