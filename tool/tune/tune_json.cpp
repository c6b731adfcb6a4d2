#include "tool/output/checks.hpp"
#include "tool/output/terminal.hpp"
#include "tool/profile/job_profile.hpp"
#include "tool/session/subject.hpp"
#include "tool/tune/progress_display.hpp"
#include "tool/tune/tune_fleet.hpp"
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

Json standing_to_json(const Standing& standing) {
    Json steps = Json::array();
    for (const StepFacts& step : standing.steps) {
        steps.push_back({{"kernel", step.kernel},
                         {"time_ms", step.time_ms},
                         {"grid", step.grid},
                         {"block", step.block},
                         {"shared", step.dynamic_shared},
                         {"registers", step.resources.registers},
                         {"spill_bytes", step.resources.spill_bytes},
                         {"occupancy", step.occupancy}});
    }
    return {{"config", config_to_json(standing.config)},
            {"time_ms", standing.time_ms.value},
            {"interval_ms", {standing.time_ms.low, standing.time_ms.high}},
            {"score", standing.score},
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
                 {"best", result.best ? standing_to_json(*result.best) : Json()},
                 {"default", result.baseline ? standing_to_json(*result.baseline) : Json()},
                 {"speedup", nullptr}};
    if (!result.baseline && tuning.default_config) {
        json["default"] = {{"config", config_to_json(*tuning.default_config)}, {"time_ms", nullptr}};
    }
    if (const auto& speedup = result.speedup) {
        json.update({{"speedup", speedup->value}, {"speedup_interval", {speedup->low, speedup->high}}});
    }
    if (!tuning.default_verdicts.empty()) {
        json["default"]["kernels"] = verdicts_json(tuning.default_verdicts);
    }
    if (!tuning.best_verdicts.empty()) {
        json["best"]["kernels"] = verdicts_json(tuning.best_verdicts);
    }
    const Trial* verified = verified_winner(tuning);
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
    for (const Standing& tie : result.ties) {
        json["ties"].push_back(standing_to_json(tie));
    }
    Json& trials = json["trials"];
    for (const Tuning::Entry& entry : tuning.entries) {
        trials.push_back(entry_to_json(entry));
        if (tuning.crew.names.size() > 1 && entry.phase != Phase::reuse) {
            trials.back()["worker"] = entry.trial.device;
        }
    }
    for (const Share& share : shares_of(tuning)) {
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
        json["overall"] = overall ? Json{{"config", config_to_json(overall->config)}} : Json();
        for (std::size_t index = 0; overall && index < overall->cases.size(); ++index) {
            json["overall"]["cases"].push_back({{"case", tunings[index].context.case_name},
                                                {"time_ms", overall->cases[index].time_ms},
                                                {"loss", overall->cases[index].loss}});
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
