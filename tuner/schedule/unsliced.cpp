#include "tuner/schedule/unsliced.hpp"

#include "profiler/measure/host_check.hpp"

#include <algorithm>

namespace gputune {

void expect_unsliced_outputs(Station& station, Variant& variant) {
    const std::vector<Blob> outputs =
        ask(station,
            MeasureRequest{.variant = variant, .sampling = {.max_samples = 0}, .verify = false, .return_outputs = true})
            .outputs;
    for (std::size_t index = 0; index < variant.buffers.size(); ++index) {
        Buffer& buffer = variant.buffers[index];
        buffer.expected =
            buffer.initial && same_bytes(buffer.initial, outputs.at(index)) ? buffer.initial : outputs.at(index);
        buffer.expected_type = buffer.type;
    }
}

void expect_same_outputs(Variant& variant, const Variant& run) {
    for (Buffer& buffer : variant.buffers) {
        const Buffer& known = *std::ranges::find(run.buffers, buffer.name, &Buffer::name);
        buffer.expected = is_written(known) ? known.expected : buffer.initial;
        buffer.expected_type = is_written(known) ? known.type : buffer.type;
    }
}

std::variant<Reply, std::string> reply_or_reason(Station& station, const Request& request) {
    try {
        Reply reply = station.run(request, {});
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
