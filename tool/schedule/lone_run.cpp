#include "profiler/base/statistics.hpp"
#include "profiler/base/text.hpp"
#include "profiler/client/slicing.hpp"
#include "profiler/measure/host_check.hpp"
#include "tool/output/terminal.hpp"
#include "tool/schedule/job_run.hpp"
#include "tool/schedule/streams.hpp"

namespace gputune {

Measurement verify_chosen(ChosenJob& job, const std::function<void(MeasureRequest&)>& adjust) {
    const auto attempt = [&] {
        MeasureRequest request = job.prepare();
        request.sampling = {.max_samples = 0};
        adjust(request);
        try {
            return ask(job.station, request);
        } catch (const NegativeAnswer& failure) {
            throw request.streaming
                ? NegativeAnswer("{}; if only with several streams, {}", failure.what(), slicing_hint)
                : failure;
        }
    };
    try {
        return attempt();
    } catch (const NegativeAnswer& failure) {
        if (!job.choice || job.choice->match == Match::exact || job.config == job.subject.default_config) {
            throw;
        }
        say(fmt::format("Using the default, since {}, and here {}", describe_choice(job.choice, job.subject),
                        failure.what()));
    }
    job.choice.reset();
    job.config = job.subject.default_config;
    return attempt();
}

std::vector<Buffer> changed_buffers(const Variant& variant, const std::vector<Blob>& contents) {
    std::vector<Buffer> changed;
    for (std::size_t index = 0; index < contents.size(); ++index) {
        const Buffer& buffer = variant.buffers.at(index);
        if (contents[index] && (!buffer.initial || buffer.expected || !same_bytes(buffer.initial, contents[index]))) {
            changed.emplace_back(buffer).initial = contents[index];
        }
    }
    return changed;
}

Outcome run_alone(const BoundJob& job, Station& station, const RunSettings& settings) {
    ChosenJob chosen(job, station, Store::open_to_read(settings.store_path));
    const auto iterations = static_cast<int>(settings.iterations);
    Variant variant;
    const Measurement measured = verify_chosen(chosen, [&](MeasureRequest& request) {
        if (const auto fault = add_streams(station, request, job, chosen.config)) {
            throw InputError("the job cannot be sent through `streams`: {}", fault->reason);
        }
        // Asking for at least two samples makes the first launch a warm-up.
        request.sampling = {.min_samples = std::max(iterations, 2), .max_samples = iterations};
        request.return_outputs = true;
        variant = request.variant;
    });
    const std::vector<double> times(measured.samples_ms.end() -
                                        std::min<std::ptrdiff_t>(iterations, std::ssize(measured.samples_ms)),
                                    measured.samples_ms.end());

    Outcome outcome{.title = chosen.subject.title(), .outputs = changed_buffers(variant, measured.outputs)};
    outcome.text = fmt::format("{}: {}\n  {}{}\n  Verified against {}.\n", styled(outcome.title, Style::bold),
                               chosen.description(), format_time(median(times)),
                               iterations == 1 ? ""
                                               : fmt::format(", the median of {} iterations ({} to {})", iterations,
                                                             format_time(std::ranges::min(times)),
                                                             format_time(std::ranges::max(times))),
                               chosen.examiner.truth());
    outcome.json = {
        {"job", job.name},
        {"case", job.case_name},
        {"device", device_to_json(station.info())},
        {"config", config_to_json(chosen.config)},
        {"match", chosen.match()},
        {"verified",
         std::ranges::any_of(variant.buffers, [](const Buffer& buffer) { return buffer.verify != Verify::never; })},
        {"truth", chosen.examiner.truth()},
        {"time_ms", median(times)},
        {"iterations", Json::array()}};
    for (const double ms : times) {
        outcome.json["iterations"].push_back({{"time_ms", ms}, {"shares", {1.0}}});
    }
    if (const auto study = job.tunes_streams ? study_streams(station, chosen.examiner, chosen.config) : std::nullopt) {
        outcome.text += fmt::format("  {}\n", join(study->lines(), "\n  "));
        outcome.json["stages"] = study->json();
        outcome.timeline = timeline_of(study->stages);
    } else if (job.tunes_streams) {
        say("The stages could not be measured.");
    }
    return outcome;
}

} // namespace gputune
