#include "profiler/base/error.hpp"
#include "tool/output/escape.hpp"
#include "tool/report/formats.hpp"
#include "tool/report/number_text.hpp"

#include <simdjson.h>

#include <algorithm>

namespace gputune {
namespace {

/// Spreads a configuration's JSON over one column for each parameter.
class ParameterColumns {
public:
    void include(const std::string& name) {
        if (std::ranges::count(names_, name) == 0) {
            names_.push_back(name);
        }
    }
    [[nodiscard]] const std::vector<std::string>& names() const { return names_; }

    void append(std::string& line, std::string_view config) {
        simdjson::dom::object settings;
        if (parser_.parse(config.data(), config.size()).get(settings) != simdjson::SUCCESS) {
            throw SystemError("the store holds a configuration that gputune did not write: {}", config);
        }
        auto next = settings.begin();
        for (const std::string& name : names_) {
            line += ',';
            // Settings nearly always come in the order of the columns.
            simdjson::dom::element value;
            if (next != settings.end() && next.key() == name) {
                append_value(line, next.value());
                ++next;
            } else if (settings.at_key(name).get(value) == simdjson::SUCCESS) {
                append_value(line, value);
            }
        }
    }

private:
    static void append_value(std::string& line, simdjson::dom::element value) {
        if (value.is_int64()) {
            line += NumberText(value.get_int64().value_unsafe()).view();
        } else if (value.is_string()) {
            append_csv_text(line, value.get_string().value_unsafe());
        } else if (value.is_number()) {
            line += NumberText(value.get_double().value_unsafe()).view();
        }
    }

    std::vector<std::string> names_;
    simdjson::dom::parser parser_;
};

std::string fields_of_run(const RunRecord& run, const Context& context) {
    std::string fields;
    for (const std::string& text : {context.job, size_label(context), context.device.name, run.commit}) {
        append_csv_text(fields, text);
        fields += ',';
    }
    return fields + std::to_string(run.id) + ',';
}

void append_trial(std::string& line, const TrialView& trial) {
    line += name_of(trial.status);
    for (const double measured : {trial.time_ms, trial.score}) {
        line += ',';
        if (trial.status == Status::ok) {
            line += NumberText(measured).view();
        }
    }
    (line += ',') += NumberText(trial.launches).view();
    (line += ',') += NumberText(trial.compile_ms).view();
    append_csv_text(line += ',', trial.reason);
}

} // namespace

void write_csv(const Store& store, const ReportFilter& filter, const Sink& sink) {
    ParameterColumns columns;
    std::vector<std::pair<RowId, std::string>> runs;
    for (const RunRecord& run : all_runs(store)) {
        if (const Context context = load_context(store, run.context); filter.passes(context)) {
            runs.emplace_back(run.id, fields_of_run(run, context));
            for (const Parameter& parameter : run.parameters) {
                columns.include(parameter.name);
            }
        }
    }

    std::string text = "job,size,device,commit,run,status,time_ms,score,launches,compile_ms,reason";
    for (const std::string& name : columns.names()) {
        append_csv_text(text += ',', name);
    }
    text += '\n';
    for (const auto& run : runs) {
        scan_run(store, run.first, TrialColumns::to_compile_time, [&](const TrialView& trial) {
            append_trial(text += run.second, trial);
            columns.append(text, trial.config);
            text += '\n';
            if (text.size() > piece_bytes) {
                sink(text);
                text.clear();
            }
        });
    }
    sink(text);
}

} // namespace gputune
