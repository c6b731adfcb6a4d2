#include "profiler/base/text.hpp"
#include "tool/best/build_settings.hpp"
#include "tool/best/lock_file.hpp"
#include "tool/best/old_winner.hpp"
#include "tool/output/terminal.hpp"
#include "tool/report/escape.hpp"
#include "tool/report/filter.hpp"
#include "tool/session/output_guard.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <set>

namespace gputune {
namespace {

struct CaseChoice {
    Subject subject;
    std::optional<Choice> choice;
    std::optional<std::string> objection; ///< Why the stored winner is no choice.
};

/// As Make and Ninja read a path in a file of dependencies.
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
        const std::vector<CaseChoice> cases = choose(job);
        for (const CaseChoice& one : cases) {
            guard.protect(one.subject.resolver);
        }
        if (cases.size() > 1 && (format_ == "flags" || format_ == "macros")) {
            throw InputError(
                "{} has {} cases, and one build can take the macros of only one; choose it with --set, as in '{}'",
                job_, cases.size(), cases.front().subject.context.case_name);
        }
        const auto refused = std::ranges::find_if_not(cases, [&](const CaseChoice& one) { return accepted(one); });
        if (refused != cases.end()) {
            if (format_ == "json" && output_.empty()) {
                fmt::print("{}", answer_json(cases));
            }
            throw NegativeAnswer("{}; run gputune tune{}{}",
                                 refused->objection.value_or(describe_choice(refused->choice, refused->subject)),
                                 from_lock_ ? " and gputune best --lock" : "",
                                 refused->choice ? ", or accept it unverified with --nearest" : "");
        }
        for (const auto& [subject, choice, objection] : cases) {
            if (choice->match != Match::exact) {
                say(fmt::format("{}: {}, and has not been verified here", name_of(choice->match),
                                describe_choice(choice, subject)));
            }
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

    [[nodiscard]] bool accepted(const CaseChoice& one) const {
        return one.choice && (nearest_ || one.choice->match == Match::exact);
    }

    /// With --nearest, a device that the lock lacks has the limits of the first that it has.
    [[nodiscard]] DeviceInfo locked_device(const std::vector<Answer>& entries) const {
        std::set<std::string> all;
        std::map<std::string, DeviceInfo> matching;
        for (const Answer& entry : entries) {
            const DeviceInfo& device = entry.context.device;
            if (device.name == common_.device) {
                return device;
            }
            all.insert(device.name);
            if (device_passes(device, common_.device)) {
                matching.emplace(device.name, device);
            }
        }
        if (matching.size() > 1) {
            throw InputError("{} is for several devices; name one with --device (DEVICE in CMake): {}",
                             lock_path_of(job_).string(), join({all.begin(), all.end()}, ", "));
        }
        if (!matching.empty()) {
            return matching.begin()->second;
        }
        DeviceInfo stand_in = entries.empty() ? DeviceInfo{} : entries.front().context.device;
        stand_in.name = common_.device;
        return stand_in;
    }

    [[nodiscard]] std::vector<CaseChoice> choose(const Job& job) const {
        const fs::path lock = lock_path_of(job_);
        if (from_lock_ && !fs::exists(lock)) {
            throw NegativeAnswer("there is no {}; run gputune tune and gputune best --lock", lock.string());
        }
        const std::vector<Answer> entries = from_lock_ ? read_lock(lock) : std::vector<Answer>{};
        const std::optional<Store> store = from_lock_ ? std::nullopt : Store::open_to_read(common_.store_path());
        const DeviceInfo device =
            from_lock_ ? locked_device(entries) : open_station(common_.device, common_.timeout_ms())->info();
        if (!from_lock_ && common_.device.empty() && device.kind == DeviceKind::cpu) {
            say(device_headline(device, false));
        }
        std::vector<CaseChoice> cases;
        for (const BoundJob& one_case : bind_job(job, device)) {
            // Each entry of a lock answers for the driver and compiler that it was tuned with.
            const auto own = std::ranges::find_if(entries, [&](const Answer& entry) {
                return entry.context.device.name == device.name &&
                       size_distance(entry.context.constants, one_case.constants) == 0;
            });
            Subject subject(one_case, own != entries.end() ? own->context.device : device);
            std::optional<Choice> choice =
                store ? choose_from_store(*store, subject) : choose_from_lock(entries, subject);
            auto objection = choice ? objection_to(*choice, subject, common_.device, common_) : std::nullopt;
            cases.push_back({std::move(subject), objection ? std::nullopt : std::move(choice), std::move(objection)});
        }
        return cases;
    }

    [[nodiscard]] std::string answer_json(const std::vector<CaseChoice>& cases) const {
        Json answers = Json::array();
        for (const CaseChoice& one : cases) {
            const Context& context = one.subject.context;
            Json& answer = answers.emplace_back(
                Json{{"case", context.case_name}, {"constants", config_to_json(context.constants)}});
            answer.update(accepted(one) ? settings_json(BuildSettings(one.subject, *one.choice))
                                        : Json{{"config", nullptr},
                                               {"match", one.choice ? Json(name_of(one.choice->match)) : Json()}});
        }
        const Context& first = cases.front().subject.context;
        Json json = {{"schema", 1}, {"job", first.job}, {"device", first.device.name}};
        json.update(answers.front());
        if (cases.size() > 1) {
            json["cases"] = answers;
        }
        return json_text(json, output_.empty() && !is_terminal(stdout) ? -1 : 2) + "\n";
    }

    [[nodiscard]] std::string answer_for_build(const std::vector<CaseChoice>& cases) const {
        std::vector<BuildSettings> settings;
        settings.reserve(cases.size());
        for (const CaseChoice& one : cases) {
            settings.emplace_back(one.subject, *one.choice);
        }
        return format_ == "header"  ? settings_header(settings, namespace_)
               : format_ == "flags" ? settings_flags(settings.front())
                                    : settings_macros(settings.front());
    }

    void deliver(const std::string& text, const std::vector<CaseChoice>& cases) const {
        if (output_.empty()) {
            fmt::print("{}", text);
            return;
        }
        write_file(output_, text);
        if (!depfile_.empty()) {
            std::string rule =
                make_path(output_) + ": " + make_path(from_lock_ ? lock_path_of(job_) : fs::path(common_.store_path()));
            for (const CaseChoice& one : cases) {
                for (const fs::path& file : one.subject.resolver.files()) {
                    // A source may include the output, and a rule that needs its own target is a cycle.
                    rule += fs::exists(file) && !fs::equivalent(file, output_) ? " " + make_path(file) : "";
                }
            }
            write_file(depfile_, rule + "\n");
        }
    }

    void write_lock(const Job& job) const {
        const fs::path path = lock_path_of(job_);
        const std::optional<Store> store = Store::open_to_read(common_.store_path());
        std::vector<Answer> before = fs::exists(path) ? read_lock(path) : std::vector<Answer>{};
        const LockUpdate update = store ? update_lock(std::move(before), *store, job, common_) : LockUpdate{};
        std::ranges::for_each(update.warnings, say);
        if (update.complete_devices == 0) {
            throw NegativeAnswer("{} holds no exact match of {} to lock; run gputune tune first", common_.store_path(),
                                 job.name);
        }
        const std::string text = lock_text(update.entries);
        write_file(path, text);
        if (common_.json) {
            print_json({{"lock", path.string()}, {"entries", Json::parse(text).at("entries")}});
            return;
        }
        Table table({"device", "size", ">time", "configuration"});
        for (const Answer& entry : update.entries) {
            table.add({printable(entry.context.device.name), printable(size_label(entry.context)),
                       format_time(entry.winner.time_ms.value), printable(to_string(entry.winner.config))});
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
