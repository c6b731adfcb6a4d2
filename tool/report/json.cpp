#include "db/encoding.hpp"
#include "tool/report/formats.hpp"

#include <nlohmann/json.hpp>

#include "tool/output/timeline.hpp"
#include <algorithm>

namespace gputune {
namespace {

template <class Item, class Convert>
Json list_of(const std::vector<Item>& items, Convert convert) {
    Json list = Json::array();
    std::ranges::transform(items, std::back_inserter(list), convert);
    return list;
}

Json positive_or_null(std::optional<double> value) {
    return value && *value > 0 ? Json(*value) : Json();
}

Json context_json(const Context& context) {
    const DeviceInfo& device = context.device;
    return {{"job", context.job},    {"case", context.case_name},      {"constants", config_to_json(context.constants)},
            {"device", device.name}, {"setup", setup_to_json(device)}, {"fingerprint", context.fingerprint}};
}

void add_winner(Json& json, const Winner& winner) {
    json["best"] = {{"config", config_to_json(winner.config)},
                    {"time_ms", winner.time_ms.value},
                    {"interval_ms", {winner.time_ms.low, winner.time_ms.high}},
                    {"score", winner.score},
                    {"launches", steps_to_json(winner.steps)},
                    {"ties", list_of(winner.ties, [](const Candidate& tie) { return config_to_json(tie.config); })},
                    {"weakly_verified", winner.weakly_verified},
                    {"match", name_of(winner.match)}};
    if (winner.default_config) {
        json["default"] = {{"config", config_to_json(*winner.default_config)},
                           {"time_ms", positive_or_null(winner.default_ms)}};
    }
    if (winner.speedup) {
        json["speedup"] = winner.speedup->value;
        json["speedup_interval"] = {winner.speedup->low, winner.speedup->high};
    }
}

Json tried_json(const TriedConfig& tried) {
    const Trial& trial = tried.trial;
    Json json = {{"config", config_to_json(trial.config)}, {"status", name_of(trial.status)}};
    json["order"] = tried.order;
    json["visits"] = tried.visits;
    if (trial.status == Status::ok) {
        json["time_ms"] = trial.time_ms;
        json["score"] = trial.score;
    } else {
        json["reason"] = trial.reason.substr(0, trial.reason.find('\n'));
    }
    if (!trial.steps.empty()) {
        const StepFacts& slowest = *std::ranges::max_element(trial.steps, {}, &StepFacts::time_ms);
        json["registers"] = slowest.resources.registers;
        json["spill_bytes"] = slowest.resources.spill_bytes;
        json["shared_bytes"] = slowest.resources.static_shared + slowest.dynamic_shared;
        json["occupancy"] = slowest.occupancy;
    }
    return json;
}

Json detail_json(const SearchDetail& detail) {
    Json json = {{"tried", detail.tried}};
    json["importance"] = list_of(detail.importance, [](const Importance& importance) {
        return Json{{"parameter", importance.parameter}, {"share", importance.share}};
    });
    json["failures"] = list_of(detail.failures, [](const FailureGroup& group) {
        return Json{{"status", name_of(group.example.status)},
                    {"configurations", group.configurations},
                    {"reason", group.example.reason},
                    {"config", config_to_json(group.example.config)}};
    });
    json["configurations"] = list_of(detail.configurations, tried_json);
    return json;
}

Json tuning_json(const TuningSummary& tuning) {
    Json json = context_json(tuning.stored.context);
    json["kernels"] = tuning.stored.context.kernels;
    json["best"] = json["default"] = json["speedup"] = nullptr;
    if (tuning.best) {
        add_winner(json, *tuning.best);
    }
    json["last_run"] = {{"started", tuning.run.started},
                        {"commit", tuning.run.commit},
                        {"strategy", tuning.run.strategy},
                        {"stop", tuning.run.stop.empty() ? Json() : Json(tuning.run.stop)}};
    json["space"] = {{"valid", tuning.run.space}};
    json["trials"] = {{"total", tuning.trial_count()}};
    for (std::size_t status = 0; status < status_names.size(); ++status) {
        json["trials"][std::string(status_names.at(status))] = tuning.trials.at(status);
    }
    json["history"] = list_of(tuning.history, [](const Winner& point) {
        return Json{{"date", point.ended},
                    {"commit", point.commit},
                    {"config", config_to_json(point.config)},
                    {"time_ms", point.time_ms.value},
                    {"interval_ms", {point.time_ms.low, point.time_ms.high}},
                    {"default_ms", positive_or_null(point.default_ms)}};
    });
    json["search"] = tuning.detail ? detail_json(*tuning.detail) : Json();
    return json;
}

Json profile_json(const ProfileSummary& profile) {
    Json json = context_json(profile.record.context);
    json["command"] = profile.record.command;
    json["date"] = profile.record.created;
    json["commit"] = profile.record.commit;
    json["kernels"] = list_of(profile.record.kernels, [](const KernelRecord& kernel) {
        return Json{{"name", kernel.name},
                    {"role", kernel.role},
                    {"config", config_to_json(kernel.config)},
                    {"calls", kernel.calls},
                    {"time_ms", positive_or_null(kernel.time_ms)},
                    {"total_ms", positive_or_null(kernel.total_ms)},
                    {"verdict", kernel.verdict},
                    {"evidence", kernel.evidence},
                    {"flops", positive_or_null(kernel.flops)},
                    {"bytes", positive_or_null(kernel.bytes)},
                    {"precision", kernel.precision},
                    {"advice", kernel.advice}};
    });
    json["ceilings"] = profile.ceilings ? Json{{"bytes_per_second", profile.ceilings->bytes_per_second},
                                               {"flops_per_second", profile.ceilings->flops_per_second}}
                                        : Json();
    return json;
}

Json plan_json(const PlanRecord& plan) {
    return {{"name", plan.name},
            {"kind", plan.kind},
            {"devices", plan.devices},
            {"date", plan.created},
            {"time_ms", positive_or_null(plan.time_ms)},
            {"baseline_ms", positive_or_null(plan.baseline_ms)},
            {"plan", Json::parse(plan.details)},
            {"timeline", timeline_json(plan.timeline)}};
}

} // namespace

std::string report_json(const Report& report) {
    // Serialise one entry at a time: a tree of them all would take many times the memory of its text.
    const auto list = [](const auto& items, auto convert) {
        std::string text;
        for (const auto& item : items) {
            text += (text.empty() ? "\n" : ",\n") + json_text(convert(item));
        }
        return "[" + text + "]";
    };
    return "{\"schema\":1,\"tunings\":" + list(report.tunings, tuning_json) +
           ",\n\"profiles\":" + list(report.profiles, profile_json) + ",\n\"plans\":" + list(report.plans, plan_json) +
           "}\n";
}

} // namespace gputune
