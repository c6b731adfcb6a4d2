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

/// One configuration, as its visits are read.
struct Gathered {
    ConfigSummary summary;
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

void gather_visit(Gathered& gathered, const TrialView& trial) {
    const ConfigSummary& summary = gathered.summary;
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

void append_result(std::string& text, std::string_view config, const Gathered& gathered) {
    const ConfigSummary& summary = gathered.summary;
    const bool ok = summary.status == Status::ok;
    const auto [invalidity, no_time] = invalidities.at(static_cast<std::size_t>(summary.status));
    const std::string time = ok ? fmt::format(FMT_COMPILE("{}"), summary.time_ms) : fmt::format("\"{}\"", no_time);
    const std::string compile_ms = fmt::format(FMT_COMPILE("{}"), gathered.compile_ms);
    const bool scored = ok && summary.score != summary.time_ms;
    // The schema spells the compile time one way, and Kernel Tuner reads the other.
    for (const std::string_view piece : std::initializer_list<std::string_view>{
             R"({"configuration":)", config, R"(,"times":{"compilation_time":)", compile_ms, R"(,"compilation":)",
             compile_ms, R"(,"runtimes":[)", ok && gathered.runtimes.empty() ? time : gathered.runtimes,
             R"(]},"invalidity":")", invalidity, R"(","correctness":)", ok ? "1" : "0", R"(,"objectives":[")",
             scored ? "score" : "time", R"("],"measurements":[{"name":"time","value":)", time, R"(,"unit":"ms"})"}) {
        text += piece;
    }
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
    // Most configurations have one visit, and are written as they are read.
    std::unordered_map<std::uint64_t, Gathered> revisited;
    for (const ConfigSummary& summary : summarise_configurations(store, stored.id)) {
        if (summary.visits > 1) {
            revisited[summary.key].summary = summary;
        }
    }
    std::string_view separator = "\n";
    scan_context(store, stored.id, TrialColumns::all, [&](const TrialView& trial) {
        const auto found = revisited.find(config_key(trial.config));
        Gathered alone{
            {.deciding_trial = trial.id, .time_ms = trial.time_ms, .score = trial.score, .status = trial.status}};
        Gathered& gathered = found != revisited.end() ? found->second : alone;
        gather_visit(gathered, trial);
        if (gathered.visits == gathered.summary.visits) {
            append_result(text += std::exchange(separator, ",\n"), trial.config, std::exchange(gathered, {}));
        }
        if (text.size() > piece_bytes) {
            sink(text);
            text.clear();
        }
    });
    sink(text + "\n]}\n");
}

} // namespace gputune
