#include "profiler/base/config_json.hpp"
#include "profiler/base/text.hpp"
#include "tool/report/configurations.hpp"
#include "tool/report/formats.hpp"

#include <fmt/compile.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <unordered_map>

namespace gputune {
namespace {

struct Gathered {
    std::uint32_t visits = 0;
    std::string runtimes; ///< Numbers with commas between.
    double compile_ms = 0;
    std::string reason;
};

/// T4's word for each Status, and what Kernel Tuner writes in place of a time.
constexpr std::array<std::pair<std::string_view, std::string_view>, status_names.size()> invalidities = {{
    {"correct", ""},
    {"correctness", "RuntimeFailedConfig"},
    {"compile", "CompilationFailedConfig"},
    {"constraints", "InvalidConfig"},
    {"runtime", "RuntimeFailedConfig"},
    {"timeout", "RuntimeFailedConfig"},
}};

void gather_visit(Gathered& gathered, const TrialView& trial, const ConfigSummary& summary) {
    ++gathered.visits;
    gathered.compile_ms = std::max(gathered.compile_ms, trial.compile_ms);
    const std::string_view samples = trim(trial.samples_ms.substr(1, trial.samples_ms.size() - 2));
    if (summary.status == Status::ok && !samples.empty()) {
        (gathered.runtimes += gathered.runtimes.empty() ? "" : ",") += samples;
    }
    if (trial.id == summary.deciding_trial) {
        gathered.reason = trial.reason;
    }
}

void append_result(std::string& text, std::string_view config, const ConfigSummary& summary, const Gathered& gathered) {
    const bool ok = summary.status == Status::ok;
    const auto [invalidity, no_time] = invalidities.at(static_cast<std::size_t>(summary.status));
    const std::string time = ok ? fmt::to_string(summary.time_ms) : fmt::format("\"{}\"", no_time);
    const bool scored = ok && summary.score != summary.time_ms;
    // The schema spells the compile time one way, and Kernel Tuner reads the other.
    text += fmt::format(
        FMT_COMPILE(R"({{"configuration":{},"times":{{"compilation_time":{},"compilation":{},"runtimes":[{}]}},)"
                    R"("invalidity":"{}","correctness":{},"objectives":["{}"],)"
                    R"("measurements":[{{"name":"time","value":{},"unit":"ms"}})"),
        config, gathered.compile_ms, gathered.compile_ms, ok && gathered.runtimes.empty() ? time : gathered.runtimes,
        invalidity, ok ? 1 : 0, scored ? "score" : "time", time);
    if (scored) {
        text += fmt::format(R"(,{{"name":"score","value":{},"unit":""}})", summary.score);
    }
    text += ok ? "]}" : "],\"reason\":" + json_text(gathered.reason) + "}";
}

} // namespace

void write_t4(const Store& store, const StoredContext& stored, const Sink& sink) {
    const Json metadata = {{"timeunit", "milliseconds"},
                           {"kernel_name", stored.context.job},
                           {"device_name", stored.context.device.name},
                           {"constants", config_to_json(stored.context.constants)}};
    std::string text = fmt::format(R"({{"schema_version":"1.0.0","metadata":{},"results":[)", json_text(metadata));
    const std::vector<ConfigSummary> summaries = summarise_configurations(store, stored.id);
    std::unordered_map<std::uint64_t, Gathered> unfinished;
    std::string_view separator = "\n";
    scan_context(store, stored.id, TrialColumns::all, [&](const TrialView& trial) {
        const ConfigSummary& summary =
            *std::ranges::lower_bound(summaries, config_key(trial.config), {}, &ConfigSummary::key);
        Gathered& gathered = unfinished[summary.key];
        gather_visit(gathered, trial, summary);
        if (gathered.visits == summary.visits) {
            append_result(text += std::exchange(separator, ",\n"), trial.config, summary, gathered);
            unfinished.erase(summary.key);
        }
        if (text.size() > piece_bytes) {
            sink(text);
            text.clear();
        }
    });
    sink(text + "\n]}\n");
}

} // namespace gputune
