#include "profiler/base/files.hpp"
#include "profiler/base/process.hpp"
#include "profiler/base/text.hpp"
#include "profiler/device/occupancy.hpp"
#include "profiler/job/setting_text.hpp"
#include "tool/output/common_options.hpp"
#include "tool/output/escape.hpp"
#include "tool/report/formats.hpp"
#include "tuner/engine/output_guard.hpp"

#include "profiler/job/read/load_job.hpp"
#include <algorithm>
#include <cstdio>
#include <map>
#include <set>

namespace gputune {
namespace {

void print_piece(std::string_view text) {
    if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
        throw_errno("cannot write the report");
    }
}

std::string listed(const std::vector<Context>& contexts) {
    constexpr std::size_t most = 12;
    std::set<std::string> labels;
    for (const Context& context : contexts) {
        labels.insert(printable(context_label(context)));
    }
    std::string text;
    std::size_t count = 0;
    for (const std::string& label : labels) {
        text += ++count <= most ? "\n  " + label : "";
    }
    return count > most ? fmt::format("{}\n  and {} more", text, count - most) : text;
}

void require_some_match(const Store& store, const ReportFilter& filter) {
    std::vector<Context> known;
    for (StoredContext& stored : current_contexts(store)) {
        known.push_back(std::move(stored.context));
    }
    for (ProfileRecord& profile : current_profiles(store)) {
        known.push_back(std::move(profile.context));
    }
    const auto passes = [&](const auto& item) { return filter.passes(item); };
    if (std::ranges::none_of(known, passes) && std::ranges::none_of(latest_plans(store), passes)) {
        throw NegativeAnswer("nothing in the store matches; it holds{}", known.empty() ? " no results" : listed(known));
    }
}

StoredContext only_tuning(const Store& store, const ReportFilter& filter) {
    const std::vector<TuningSummary> found = current_tunings(store, filter);
    if (found.empty()) {
        throw NegativeAnswer("the store holds no tuning to write as T4; run gputune tune first");
    }
    if (found.size() > 1) {
        std::vector<Context> contexts(found.size());
        std::ranges::transform(found, contexts.begin(), [](const TuningSummary& one) { return one.stored.context; });
        throw InputError("a T4 file holds one search space; choose one with --job, --device and --set:{}",
                         listed(contexts));
    }
    return found.front().stored;
}

class ReportCommand : public Subcommand {
public:
    std::vector<Option> options() override {
        return {{"JOB", "", "Only this job: its name or file, or the name of a kernel or program", &job_file_},
                {"--job", "NAME", "The same as JOB", &job_},
                {"--device", "DEVICE", "Only this device: cuda, cpu, replay, or part of its name", &common_.device},
                {"--set", "NAME=VALUE", "Only where a constant has this value", &common_.sets},
                {"--format",
                 "FORMAT",
                 "Default: what the output's extension says, else text",
                 &format_,
                 {"text", "markdown", "json", "csv", "html", "t4"}},
                {"-o,--output", "FILE", "Write there instead of to standard output", &output_},
                common_.db_option(),
                common_.json_option()};
    }

    int run() override {
        const std::string path = common_.store_path();
        const OutputGuard guard({{"-o", output_}}, path);
        const std::string format = chosen_format();
        const ReportFilter filter = chosen_filter(guard);
        const std::optional<Store> store = Store::open_to_read(path);
        if (!store) {
            throw InputError("there is no store at {}; run gputune tune or profile first, or name one with --db", path);
        }
        std::optional<DraftFile> file;
        if (!output_.empty()) {
            catch_interrupts(); // So that Ctrl-C removes the partial file.
            file.emplace(output_);
        }
        with_snapshot(*store, [&] {
            if (!filter.empty()) {
                require_some_match(*store, filter);
            }
            write(*store, filter, format, [&](std::string_view text) {
                check_interrupt();
                file ? file->append(text) : print_piece(text);
            });
        });
        if (file) {
            file->finish();
        }
        return 0;
    }

private:
    [[nodiscard]] std::string chosen_format() const {
        static const std::map<std::string, std::string> by_extension = {
            {".md", "markdown"}, {".json", "json"}, {".csv", "csv"}, {".html", "html"}, {".htm", "html"}};
        if (common_.json && !format_.empty() && format_ != "json") {
            throw InputError("--json and --format {} ask for different things; give one of them", format_);
        }
        if (common_.json || !format_.empty()) {
            return common_.json ? "json" : format_;
        }
        const auto known = by_extension.find(fs::path(output_).extension().string());
        return known == by_extension.end() ? "text" : known->second;
    }

    [[nodiscard]] ReportFilter chosen_filter(const OutputGuard& guard) const {
        if (!job_.empty() && !job_file_.empty()) {
            throw InputError("the job is given twice, as '{}' and as '--job {}'", job_file_, job_);
        }
        ReportFilter filter{job_ + job_file_, common_.device};
        const fs::path extension = fs::path(filter.job).extension();
        if ((extension == ".yaml" || extension == ".yml" || extension == ".json") && fs::exists(filter.job)) {
            const Job job = load_job(filter.job);
            filter.job = job.name;
            // Constants may depend on device limits. A report has no device, so use a current GPU's limits.
            guard.protect(job, describe_architecture("sm_90"));
        }
        for (const std::string& set : common_.sets) {
            filter.constants.push_back(parse_setting(set, "--set"));
        }
        return filter;
    }

    void write(const Store& store, const ReportFilter& filter, const std::string& format, const Sink& sink) const {
        constexpr DetailLimits for_reading{.tunings = 3, .configurations = 600};
        constexpr DetailLimits for_drawing{.tunings = 40, .configurations = 8000};
        if (format == "csv") {
            write_csv(store, filter, sink);
        } else if (format == "t4") {
            write_t4(store, only_tuning(store, filter), sink);
        } else if (format == "json") {
            sink(report_json(gather_report(store, filter, for_drawing)));
        } else if (format == "html") {
            sink(report_html(gather_report(store, filter, for_drawing)));
        } else {
            const Markup text = output_.empty() ? Markup::terminal : Markup::plain;
            sink(report_text(gather_report(store, filter, for_reading), format == "text" ? text : Markup::markdown));
        }
    }

    CommonOptions common_;
    std::string job_;
    std::string job_file_;
    std::string format_;
    std::string output_;
};

const Registration<ReportCommand> report_command(30, "report", "Show what the store knows");

} // namespace
} // namespace gputune
