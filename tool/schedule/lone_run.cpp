#include "profiler/base/statistics.hpp"
#include "profiler/base/text.hpp"
#include "profiler/client/slicing.hpp"
#include "profiler/verify/host_check.hpp"
#include "tool/output/checks.hpp"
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
            return job.examiner.run_or_throw(job.station, job.config, request);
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

Outcome outcome_of(const ChosenJob& job, const std::function<void(Outcome&)>& run) {
    Outcome outcome{.title = job.subject.title(), .json = {{"iterations", Json::array()}}};
    try {
        run(outcome);
    } catch (const NegativeAnswer& failure) {
        outcome.failure = failure.what();
        outcome.json["reason"] = outcome.failure;
    }
    const Context& context = job.subject.context;
    const auto is_checked = [](const BufferSpec& buffer) { return buffer.verify != Verify::never; };
    Json json = {{"job", context.job},
                 {"case", context.case_name},
                 {"device", device_to_json(job.station.info())},
                 {"config", config_to_json(job.config)},
                 {"match", job.match()},
                 {"verified", outcome.failure.empty() &&
                                  std::ranges::any_of(job.subject.resolver.job().job->pipeline.buffers, is_checked)},
                 {"truth", job.examiner.truth()}};
    json.update(outcome.json);
    outcome.json = std::move(json);
    return outcome;
}

namespace {

void time_alone(Outcome& outcome, ChosenJob& chosen, const RunSettings& settings) {
    Station& station = chosen.station;
    const BoundJob& job = chosen.subject.resolver.job();
    const auto iterations = static_cast<int>(settings.iterations);
    Variant variant;
    const Measurement measured = verify_chosen(chosen, [&](MeasureRequest& request) {
        if (const auto fault = add_streams(station, request, job, chosen.config)) {
            throw InputError("the job cannot be sent through `streams`: {}", fault->reason);
        }
        // Asking for at least two samples makes the first launch a warm-up.
        request.sampling = {.min_samples = std::max(iterations, 2), .max_samples = iterations};
        request.return_outputs = settings.wants_outputs;
        variant = request.variant;
    });
    const std::vector<double> times(measured.samples_ms.end() -
                                        std::min<std::ptrdiff_t>(iterations, std::ssize(measured.samples_ms)),
                                    measured.samples_ms.end());

    outcome.outputs = changed_buffers(variant, measured.outputs);
    outcome.text = fmt::format("{}: {}\n  {}{}\n  Verified against {}.\n", styled(outcome.title, Style::bold),
                               chosen.description(), format_time(median(times)),
                               iterations == 1 ? ""
                                               : fmt::format(", the median of {} iterations ({} to {})", iterations,
                                                             format_time(std::ranges::min(times)),
                                                             format_time(std::ranges::max(times))),
                               chosen.examiner.truth());
    outcome.text += checks_text(measured.checks, "    ");
    outcome.json["verification"] = checks_to_json(measured.checks);
    outcome.json["time_ms"] = median(times);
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
}

} // namespace

Outcome run_alone(const BoundJob& job, Station& station, const RunSettings& settings) {
    ChosenJob chosen(job, station, Store::open_to_read(settings.store_path));
    return outcome_of(chosen, [&](Outcome& outcome) { time_alone(outcome, chosen, settings); });
}

} // namespace gputune
