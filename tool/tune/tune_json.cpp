#include "tool/output/findings.hpp"
#include "tool/output/terminal.hpp"
#include "tool/tune/progress_display.hpp"
#include "tool/tune/tune_output.hpp"

#include <nlohmann/json.hpp>

namespace gputune {
namespace {

Json space_to_json(const Space& space) {
    const auto whole = [](double count) {
        return count < 0x1p63 ? Json(static_cast<std::int64_t>(count)) : Json(count);
    };
    return {{"valid", whole(space.count())}, {"product", whole(space.product())}, {"exact", space.count_is_exact()}};
}

Json candidate_to_json(const Candidate& candidate) {
    Json steps = Json::array();
    for (const StepFacts& step : candidate.steps) {
        steps.push_back({{"kernel", step.kernel},
                         {"time_ms", step.time_ms},
                         {"grid", step.grid},
                         {"block", step.block},
                         {"shared", step.dynamic_shared},
                         {"registers", step.resources.registers},
                         {"spill_bytes", step.resources.spill_bytes},
                         {"occupancy", step.occupancy}});
    }
    return {{"config", config_to_json(candidate.config)},
            {"time_ms", candidate.time_ms.value},
            {"interval_ms", {candidate.time_ms.low, candidate.time_ms.high}},
            {"score", candidate.score},
            {"steps", steps}};
}

Json entry_to_json(const Tuning::Entry& entry) {
    const Trial& trial = entry.trial;
    Json json = Json::object();
    json["config"] = config_to_json(trial.config);
    json["status"] = name_of(trial.status);
    json["time_ms"] = trial.status == Status::ok ? Json(trial.time_ms) : Json();
    json["launches"] = trial.launches;
    json["reused"] = trial.reused;
    json["leader"] = entry.leader ? config_to_json(*entry.leader) : Json();
    json["compile_ms"] = trial.compile_ms;
    json["elapsed_ms"] = entry.elapsed_ms;
    json["phase"] = entry.phase == Phase::reuse ? "reuse" : entry.phase == Phase::race ? "race" : "explore";
    if (trial.status != Status::ok) {
        json["reason"] = trial.reason;
    }
    return json;
}

Json tuning_to_json(const Tuning& tuning) {
    const SearchResult& result = tuning.result;
    Json json = {{"job", tuning.context.job},
                 {"case", tuning.context.case_name},
                 {"device", device_to_json(tuning.context.device)},
                 {"space", space_to_json(tuning.space)},
                 {"best", result.best ? candidate_to_json(*result.best) : Json()},
                 {"default", result.baseline ? candidate_to_json(*result.baseline) : Json()},
                 {"speedup", nullptr}};
    if (!result.baseline && tuning.default_config) {
        json["default"] = {{"config", config_to_json(*tuning.default_config)}, {"time_ms", nullptr}};
    }
    if (const auto speedup = result.best ? result.best->speedup : std::nullopt) {
        json.update({{"speedup", speedup->value}, {"speedup_interval", {speedup->low, speedup->high}}});
    }
    if (!tuning.default_verdicts.empty()) {
        json["default"]["kernels"] = verdicts_json(tuning.default_verdicts);
    }
    if (!tuning.best_verdicts.empty()) {
        json["best"]["kernels"] = verdicts_json(tuning.best_verdicts);
    }
    const Trial* verified = tuning.verified_winner();
    json.update({{"stop", stop_reason_names.at(static_cast<std::size_t>(result.stop))},
                 {"tried", result.tried},
                 {"elapsed_ms", result.elapsed_ms},
                 {"choosing_ms", result.choosing_ms},
                 {"truth", tuning.truth},
                 {"verification", checks_to_json(verified != nullptr ? verified->checks : std::vector<OutputCheck>())},
                 {"draws", verified != nullptr ? verified->draws : 0},
                 {"notes", tuning.notes},
                 {"ties", Json::array()},
                 {"trials", Json::array()}});
    for (const Candidate& tie : result.best ? result.best->ties : std::vector<Candidate>{}) {
        json["ties"].push_back(candidate_to_json(tie));
    }
    Json& trials = json["trials"];
    for (const Tuning::Entry& entry : tuning.entries) {
        trials.push_back(entry_to_json(entry));
        if (tuning.workers.size() > 1 && entry.phase != Phase::reuse) {
            trials.back()["worker"] = entry.trial.device;
        }
    }
    for (const WorkerShare& share :
         std::span(tuning.workers).first(tuning.workers.size() > 1 ? tuning.workers.size() : 0)) {
        json["workers"].push_back(
            {{"name", share.name}, {"visits", share.visits}, {"bias", share.bias ? Json(*share.bias) : Json()}});
    }
    return json;
}

Json job_tuning_to_json(const JobTuning& tuned) {
    const auto& [tunings, overall] = tuned;
    Json json = tuning_to_json(tunings.front());
    if (tunings.size() > 1) {
        for (const Tuning& tuning : tunings) {
            json["cases"].push_back(tuning_to_json(tuning));
        }
        json["overall"] = overall.empty() ? Json() : Json{{"config", config_to_json(overall.front().config)}};
        for (std::size_t index = 0; index < overall.size(); ++index) {
            const Interval& time_ms = overall[index].time_ms;
            const Interval& speedup = overall[index].speedup.value();
            json["overall"]["cases"].push_back({{"case", tunings[index].context.case_name},
                                                {"time_ms", time_ms.value},
                                                {"interval_ms", {time_ms.low, time_ms.high}},
                                                {"loss", 1 / speedup.value - 1},
                                                {"loss_interval", {1 / speedup.high - 1, 1 / speedup.low - 1}}});
        }
    }
    return json;
}

} // namespace

void print_tunings_json(const std::vector<JobTuning>& tuned) {
    Json json = job_tuning_to_json(tuned.front());
    for (std::size_t index = 0; tuned.size() > 1 && index < tuned.size(); ++index) {
        json["devices"].push_back(job_tuning_to_json(tuned[index]));
    }
    print_json(json);
}

void print_spaces(const std::vector<std::pair<std::string, Space>>& spaces, bool json) {
    Json answer = {{"space", space_to_json(spaces.front().second)}};
    for (const auto& [title, space] : spaces) {
        if (!json) {
            fmt::print("{}: {}, of {:.15g} combination{}\n", title, valid_count_text(space), space.product(),
                       space.product() == 1 ? "" : "s");
        } else if (spaces.size() > 1) {
            answer["cases"].push_back({{"case", title}, {"space", space_to_json(space)}});
        }
    }
    if (json) {
        print_json(answer);
    }
}

} // namespace gputune
