#include "profiler/base/config.hpp"
#include "profiler/base/text.hpp"
#include "tool/report/formats.hpp"
#include "tool/report/number_text.hpp"
#include "tuner/engine/report/configurations.hpp"

#include <boost/unordered/unordered_flat_map.hpp>
#include <boost/unordered/unordered_flat_set.hpp>
#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <algorithm>

namespace gputune {
namespace {

/// One configuration's visits, accumulated while reading.
struct Gathered {
    std::size_t all_visits = 1;
    std::vector<ConfigSummary> visits; ///< Each one's trial id is its index here.
    std::vector<std::string> reasons;
    std::string runtimes; ///< Comma-separated.
    double compile_ms = 0;

    void add(const TrialView& trial) {
        visits.push_back({.deciding_trial = std::ssize(visits),
                          .time_ms = trial.time_ms,
                          .score = trial.score,
                          .status = trial.status});
        reasons.emplace_back(trial.reason);
        compile_ms = std::max(compile_ms, trial.compile_ms);
        if (const std::string_view samples = trim(trial.samples_ms.substr(1, trial.samples_ms.size() - 2));
            !samples.empty()) {
            (runtimes += runtimes.empty() ? "" : ",") += samples;
        }
    }
    /// Keeps the allocated memory for reuse.
    void clear() {
        visits.clear();
        reasons.clear();
        runtimes.clear();
        compile_ms = 0;
    }
};

/// T4's word for each Status, and what Kernel Tuner writes in place of a time.
constexpr std::array<std::pair<std::string_view, std::string_view>, status_names.size()> invalidities = {{
    {"correct", ""},
    {"correctness", R"("RuntimeFailedConfig")"},
    {"compile", R"("CompilationFailedConfig")"},
    {"constraints", R"("InvalidConfig")"},
    {"runtime", R"("RuntimeFailedConfig")"},
    {"timeout", R"("RuntimeFailedConfig")"},
}};

/// Empty entries for the configurations that have several visits, keyed by config_key.
boost::unordered_flat_map<std::uint64_t, Gathered> find_revisited(const Store& store, RowId context) {
    // Use two passes: the CPU overlaps hash table cache misses only when no other work comes between them.
    std::vector<std::uint64_t> keys;
    scan_configs(store, context, [&](std::string_view config) { keys.push_back(config_key(config)); });
    boost::unordered_flat_set<std::uint64_t> seen(keys.size());
    boost::unordered_flat_map<std::uint64_t, Gathered> revisited;
    for (const std::uint64_t key : keys) {
        if (!seen.insert(key).second) {
            ++revisited[key].all_visits;
        }
    }
    return revisited;
}

void append_result(std::string& text, std::string_view config, Gathered& gathered) {
    const ConfigSummary summary = merge_visits(gathered.visits);
    const bool ok = summary.status == Status::ok;
    const auto [invalidity, no_time] = invalidities.at(static_cast<std::size_t>(summary.status));
    const NumberText time_ms(summary.time_ms);
    const NumberText compile_ms(gathered.compile_ms);
    const std::string_view time = ok ? time_ms.view() : no_time;
    const std::string_view runtimes = gathered.runtimes.empty() ? time : gathered.runtimes;
    const bool scored = ok && summary.score != summary.time_ms;
    // The schema spells the compile time one way, and Kernel Tuner reads the other.
    for (const std::string_view piece : std::initializer_list<std::string_view>{
             R"({"configuration":)", config, R"(,"times":{"compilation_time":)", compile_ms.view(),
             R"(,"compilation":)", compile_ms.view(), R"(,"runtimes":[)", ok ? runtimes : "", R"(]},"invalidity":")",
             invalidity, R"(","correctness":)", ok ? "1" : "0", R"(,"objectives":[")", scored ? "score" : "time",
             R"("],"measurements":[{"name":"time","value":)", time, R"(,"unit":"ms"})"}) {
        text += piece;
    }
    if (scored) {
        text += fmt::format(R"(,{{"name":"score","value":{},"unit":""}})", summary.score);
    }
    text += ok ? "]}" : "],\"reason\":" + json_text(gathered.reasons.at(summary.deciding_trial)) + "}";
}

} // namespace

void write_t4(const Store& store, const StoredContext& stored, const Sink& sink) {
    const Json metadata = {{"timeunit", "milliseconds"},
                           {"kernel_name", stored.context.job},
                           {"device_name", stored.context.device.name},
                           {"constants", config_to_json(stored.context.constants)}};
    std::string text = fmt::format(R"({{"schema_version":"1.0.0","metadata":{},"results":[)", json_text(metadata));
    // Most configurations have one visit, and are written as they are read.
    auto revisited = find_revisited(store, stored.id);
    Gathered alone;
    std::string_view separator = "\n";
    scan_context(store, stored.id, TrialColumns::all, [&](const TrialView& trial) {
        const auto found = revisited.find(config_key(trial.config));
        Gathered& gathered = found != revisited.end() ? found->second : alone;
        gathered.add(trial);
        if (gathered.visits.size() == gathered.all_visits) {
            append_result(text += std::exchange(separator, ",\n"), trial.config, gathered);
            found != revisited.end() ? revisited.erase(found) : alone.clear();
        }
        if (text.size() > piece_bytes) {
            sink(text);
            text.clear();
        }
    });
    sink(text + "\n]}\n");
}

} // namespace gputune
