#include "tuner/engine/run/streams.hpp"

#include "profiler/base/statistics.hpp"
#include "profiler/base/text.hpp"
#include "profiler/client/slicing.hpp"

#include "db/plans.hpp"
#include <nlohmann/json.hpp>

namespace gputune {

std::vector<std::string> StreamStudy::lines() const {
    const std::string fixed =
        stages.fixed_ms > model.time_ms(1) / 100
            ? fmt::format(", and {} for the buffers that are not cut", format_time(stages.fixed_ms))
            : "";
    const std::string link =
        model.link_ceiling() < 0.98 * model.ceiling()
            ? fmt::format("; {:.2f}x at the speed that copies have in both directions at once", model.link_ceiling())
            : "";
    return {
        fmt::format("Stages: upload {}, kernel {}, download {}{}. One more chunk costs {}.",
                    format_time(stages.upload_ms), format_time(stages.kernel_ms), format_time(stages.download_ms),
                    fixed, format_time(stages.chunk_ms)),
        fmt::format("The ceiling of overlap is {:.2f}x over one stream with pinned memory{}.", model.ceiling(), link)};
}

Json StreamStudy::json() const {
    return {{"upload_ms", stages.upload_ms},       {"kernel_ms", stages.kernel_ms},
            {"download_ms", stages.download_ms},   {"fixed_ms", stages.fixed_ms},
            {"both_ways_ms", stages.both_ways_ms}, {"chunk_ms", stages.chunk_ms},
            {"chunks", stages.timeline.size()},    {"ceiling", model.ceiling()},
            {"link_ceiling", model.link_ceiling()}};
}

std::optional<StreamStudy> study_streams(Executor& executor, const JobCase& job_case, const Config& config) {
    auto prepared = job_case.verifier->prepare(executor, config);
    auto* request = std::get_if<MeasureRequest>(&prepared);
    if (request == nullptr || add_streams(executor, *request, job_case.resolver.job(), config)) {
        return std::nullopt;
    }
    const Streaming& streaming = request->streaming.value();
    const Reply reply = executor.run(StagesRequest{request->variant, streaming}, {});
    const auto* stages = std::get_if<Stages>(&reply);
    if (stages == nullptr) {
        return std::nullopt;
    }
    return StreamStudy{
        *stages, {*stages, executor.info().copy_engines}, request->variant.launches.front().grid.at(streaming.axis)};
}

BoundJob with_useful_streams(BoundJob job, Executor& executor, const DeviceInfo& device) {
    const auto parameter = std::ranges::find(job.parameters, streams_parameter, &Parameter::name);
    // Stream counts from --set are recognised by their `place`.
    const auto was_set = [](const ParameterSpec& spec) {
        return spec.name == streams_parameter && spec.place.starts_with("--set");
    };
    if (!job.tunes_streams || !job.job->streams->automatic || std::ranges::any_of(job.job->parameters, was_set)) {
        return job;
    }
    const JobCase job_case(job, device);
    if (const std::optional<StreamStudy> study = study_streams(executor, job_case, job_case.default_config)) {
        std::vector<std::int64_t> counts;
        std::ranges::transform(parameter->values, std::back_inserter(counts),
                               [](const Value& value) { return std::get<std::int64_t>(value); });
        counts = study->model.useful_counts(counts, study->steps);
        parameter->values.assign(counts.begin(), counts.end());
    }
    return job;
}

std::vector<std::string> record_streams(const Store& store, Executor& executor, const JobCase& job_case,
                                        const Config& best) {
    const std::optional<StreamStudy> study = study_streams(executor, job_case, best);
    if (!study) {
        return {};
    }
    // The default may differ in block size too, so time the gain from streams separately, with interleaved runs.
    MeasureRequest request = job_case.verifier->prepare_or_throw(executor, best);
    add_streams(executor, request, job_case.resolver.job(), best);
    request.verify = false;
    request.sampling = {.max_samples = 5};
    const std::array counts = {1, request.streaming.value().streams};
    std::array<std::vector<double>, 2> samples;
    for (std::size_t turn = 0; turn < 6; ++turn) {
        request.streaming->streams = counts[turn % 2];
        std::ranges::copy(ask(executor, request).samples_ms, std::back_inserter(samples[turn % 2]));
    }
    const double one_ms = median(samples[0]);
    const double best_ms = median(samples[1]);
    const Json details = {{"config", config_to_json(best)}, {"streams", counts[1]}, {"stages", study->json()}};
    save_plan(store, {.kind = "streams",
                      .name = job_case.title(),
                      .fingerprint = job_case.context.fingerprint,
                      .devices = executor.info().name,
                      .time_ms = best_ms,
                      .baseline_ms = one_ms,
                      .details = json_text(details),
                      .timeline = timeline_of(study->stages)});
    std::vector<std::string> lines = study->lines();
    lines.push_back(counts[1] == 1
                        ? "More streams than one gain nothing here."
                        : fmt::format("{} streams take {} against {}: {:.2f}x, which is {:.0f}% of the ceiling.",
                                      counts[1], format_time(best_ms), format_time(one_ms), one_ms / best_ms,
                                      100 * one_ms / best_ms / study->model.ceiling()));
    return lines;
}

} // namespace gputune
