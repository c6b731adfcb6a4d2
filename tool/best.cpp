#include "profiler/base/text.hpp"
#include "tool/output/escape.hpp"
#include "tool/output/terminal.hpp"
#include "tuner/engine/output_guard.hpp"
#include "tuner/engine/report/filter.hpp"

#include <nlohmann/json.hpp>

#include "profiler/job/read/load_job.hpp"
#include "tool/best/formats.hpp"
#include "tool/output/common_options.hpp"
#include <algorithm>

namespace gputune {
namespace {

/// Escapes a path for a Make or Ninja depfile.
std::string make_path(const fs::path& path) {
    std::string escaped;
    for (const char letter : fs::absolute(path).string()) {
        escaped += letter == ' ' || letter == '#' ? "\\" : letter == '$' ? "$" : "";
        escaped += letter;
    }
    return escaped;
}

class BestCommand : public Subcommand {
public:
    std::vector<Option> options() override {
        return {
            {"JOB", "", "A YAML or T1 job file", &job_, {}, true},
            {"--format", "FORMAT", "Default: json", &format_, {"json", "flags", "header", "macros"}},
            {"--nearest", "", "Accept a winner of another size, device or version, which is not verified", &nearest_},
            {"--lock", "", "Write the winners of every device and case to the job's .lock file", &lock_},
            {"--from-lock", "", "Answer from the job's .lock file, with no store or device", &from_lock_},
            {"--namespace", "NAME", "For the header (default: tuned::JOB)", &namespace_},
            {"-o,--output", "FILE", "Write there instead of to standard output", &output_},
            {"--depfile", "FILE", "List the files that the output depends on, for Make or Ninja", &depfile_},
            common_.device_option(),
            common_.db_option(),
            common_.set_option(),
            common_.json_option()};
    }

    int run() override {
        const auto kind = format_ == "header" || format_ == "macros" ? Output::Kind::header : Output::Kind::report;
        const OutputGuard guard({{"-o", output_, kind}, {"--depfile", depfile_}}, common_.store_path());
        check_options();
        const Job job = load_job(job_, common_.sets);
        if (lock_) {
            write_lock(job);
            return 0;
        }
        std::vector<BestCase> cases = from_lock_ ? best_from_lock(job, common_.device) : from_store(job);
        for (const BestCase& one : cases) {
            guard.protect(one.job_case.resolver);
        }
        if (cases.size() > 1 && (format_ == "flags" || format_ == "macros")) {
            throw InputError("{} has {} cases, and one build can take the macros of only one; choose it with --set "
                             "(SET in CMake), as in '{}'",
                             job_, cases.size(), cases.front().job_case.context.case_name);
        }
        const auto refused = std::ranges::find_if_not(cases, [&](const BestCase& one) { return accepted(one); });
        if (refused != cases.end()) {
            if (format_ == "json" && output_.empty()) {
                fmt::print("{}", answer_json(cases));
            }
            refuse(*refused);
        }
        for (const BestCase& one : cases) {
            if (!is_exact(one.winner)) {
                say(fmt::format("{}: {}, and has not been verified here", name_of(one.winner->match),
                                describe_match(one.winner, one.job_case.context)));
            }
        }
        if (!from_lock_ && (format_ == "flags" || format_ == "macros")) {
            check_build(cases.front(), format_ == "flags" ? BuildForm::flags : BuildForm::macros,
                        common_.environment());
        }
        deliver(format_ == "json" ? answer_json(cases) : answer_for_build(cases), cases);
        return 0;
    }

private:
    void check_options() const {
        if (common_.json && format_ != "json") {
            throw InputError("--json and --format {} ask for different things; give one of them", format_);
        }
        if (lock_ && (nearest_ || from_lock_ || format_ != "json" || !output_.empty())) {
            throw InputError(
                "--lock writes exact matches beside the job, so it takes no --nearest, --from-lock, --format or -o");
        }
        if (!depfile_.empty() && output_.empty()) {
            throw InputError("--depfile needs -o, the file whose dependencies it lists");
        }
    }

    [[nodiscard]] bool accepted(const BestCase& one) const {
        return one.winner && (nearest_ || one.winner->match == Match::exact);
    }

    [[nodiscard]] std::vector<BestCase> from_store(const Job& job) const {
        const std::unique_ptr<Executor> executor = open_executor(common_.device, common_.timeout_ms());
        if (common_.device.empty() && executor->info().kind == DeviceKind::cpu) {
            say(device_headline(executor->info(), false));
        }
        return best_from_store(job, *executor, common_.environment());
    }

    [[noreturn]] void refuse(const BestCase& one) const {
        const bool cpu_for_gpu = one.winner && one.winner->context.device.kind == DeviceKind::cpu &&
                                 one.job_case.context.device.kind == DeviceKind::cuda;
        throw NegativeAnswer(
            "{}; run gputune tune{}{}{}{}",
            one.objection.empty() ? describe_match(one.winner, one.job_case.context) : one.objection,
            from_lock_ ? " and gputune best --lock" : "", one.winner ? ", or accept it unverified with --nearest" : "",
            one.winner && from_lock_ ? " (NEAREST in CMake)" : "",
            cpu_for_gpu ? ", or ask for the CPU's winner with --device cpu (DEVICE cpu in CMake)" : "");
    }

    [[nodiscard]] std::string answer_json(const std::vector<BestCase>& cases) const {
        Json answers = Json::array();
        for (const BestCase& one : cases) {
            const Context& context = one.job_case.context;
            Json& answer = answers.emplace_back(
                Json{{"case", context.case_name}, {"constants", config_to_json(context.constants)}});
            answer.update(accepted(one) ? settings_json(BuildSettings(one))
                                        : Json{{"config", nullptr},
                                               {"match", one.winner ? Json(name_of(one.winner->match)) : Json()}});
        }
        const Context& first = cases.front().job_case.context;
        Json json = {{"schema", 1}, {"job", first.job}, {"device", first.device.name}};
        json.update(answers.front());
        if (cases.size() > 1) {
            json["cases"] = answers;
        }
        return json_text(json, output_.empty() && !is_terminal(stdout) ? -1 : 2) + "\n";
    }

    [[nodiscard]] std::string answer_for_build(const std::vector<BestCase>& cases) const {
        const std::vector<BuildSettings> settings(cases.begin(), cases.end());
        if (const std::vector<std::string> missing = settings.front().missing_from_flags();
            format_ == "flags" && !missing.empty()) {
            say(fmt::format("These flags do not carry the winner, because -D cannot set {}: use --format header",
                            join(missing, ", ")));
        }
        return format_ == "header"  ? settings_header(settings, namespace_)
               : format_ == "flags" ? settings_flags(settings.front())
                                    : settings.front().macros_header();
    }

    void deliver(const std::string& text, const std::vector<BestCase>& cases) const {
        if (output_.empty()) {
            fmt::print("{}", text);
            return;
        }
        write_file(output_, text);
        if (!depfile_.empty()) {
            std::string rule =
                make_path(output_) + ": " + make_path(from_lock_ ? lock_path_of(job_) : fs::path(common_.store_path()));
            for (const BestCase& one : cases) {
                for (const fs::path& file : one.job_case.resolver.files()) {
                    // A source may include the output, and a rule that needs its own target is a cycle.
                    rule += fs::exists(file) && !fs::equivalent(file, output_) ? " " + make_path(file) : "";
                }
            }
            write_file(depfile_, rule + "\n");
        }
    }

    void write_lock(const Job& job) const {
        const fs::path path = lock_path_of(job_);
        const Lock lock = lock_best(job, common_.device, common_.environment());
        if (common_.json) {
            print_json({{"lock", path.string()}, {"entries", Json::parse(lock_text(lock)).at("entries")}});
            return;
        }
        Table table({"device", "size", ">time", "configuration"});
        for (const Winner& winner : lock.winners()) {
            table.add({printable(winner.context.device.name), printable(size_label(winner.context)),
                       format_time(winner.time_ms.value), printable(to_string(winner.config))});
        }
        fmt::print("{}Wrote {}. Commit it with the job.\n", table.text(), path.string());
    }

    CommonOptions common_;
    std::string job_;
    std::string format_ = "json";
    std::string namespace_;
    std::string output_;
    std::string depfile_;
    bool nearest_ = false;
    bool lock_ = false;
    bool from_lock_ = false;
};

const Registration<BestCommand> best_command(60, "best", "Print or lock a job's best configuration, for a build");

} // namespace
} // namespace gputune
