#include "tuner/schedule/task.hpp"

#include "profiler/verify/mismatch.hpp"

#include <algorithm>

namespace gputune {

void expect_unsliced_outputs(Executor& executor, Variant& variant) {
    const std::vector<Blob> outputs =
        ask(executor,
            MeasureRequest{.variant = variant, .sampling = {.max_samples = 0}, .verify = false, .return_outputs = true})
            .outputs;
    for (std::size_t index = 0; index < variant.buffers.size(); ++index) {
        Buffer& buffer = variant.buffers[index];
        buffer.expected =
            buffer.initial && same_bytes(buffer.initial, outputs.at(index)) ? buffer.initial : outputs.at(index);
        buffer.expected_type = buffer.type;
        buffer.expected_is_literal = false;
    }
}

void expect_same_outputs(Variant& variant, const Variant& run) {
    for (Buffer& buffer : variant.buffers) {
        const Buffer& known = *std::ranges::find(run.buffers, buffer.name, &Buffer::name);
        buffer.expected = is_written(known) ? known.expected : buffer.initial;
        buffer.expected_type = is_written(known) ? known.type : buffer.type;
        buffer.expected_is_literal = false;
    }
}

std::optional<Roundings> measure_unsliced_rounding(Executor& executor, Variant variant) {
    for_each_output(variant, [](Buffer& output) { output.expected = {}; });
    return measure_rounding(executor, {std::move(variant)});
}

std::optional<std::string> find_unsliced_mismatch(const std::vector<std::pair<Buffer, Blob>>& results,
                                                  const std::function<std::optional<Roundings>()>& measure) {
    for (auto [buffer, actual] : results) {
        const auto check = [](const Buffer& wanted, const Blob& contents) {
            return check_output(host_comparer(), wanted, contents.bytes().data(),
                                expected_on_host(wanted, "the unsliced run"), reference_poison);
        };
        if (buffer.expected_type == buffer.type && same_bytes(actual, buffer.expected)) {
            continue;
        }
        CheckedOutput checked = check(buffer, actual);
        if (checked.may_be_rounding) {
            apply_rounding(buffer, measure().value_or(Roundings{}));
            checked = check(buffer, actual);
        }
        if (checked.mismatch) {
            return checked.mismatch;
        }
    }
    return std::nullopt;
}

std::variant<Reply, std::string> reply_or_reason(Executor& executor, const Request& request) {
    try {
        Reply reply = executor.run(request, {});
        if (const auto* fault = std::get_if<Fault>(&reply)) {
            return fault->reason;
        }
        return reply;
    } catch (const Error& error) {
        if (error.code() != ExitCode::system) {
            throw;
        }
        return std::string(error.what());
    }
}

} // namespace gputune
