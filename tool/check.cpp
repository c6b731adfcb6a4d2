#include "profiler/base/process.hpp"
#include "profiler/base/text.hpp"
#include "tool/check/output.hpp"
#include "tool/output/terminal.hpp"

#include <nlohmann/json.hpp>

#include "tool/output/common_options.hpp"
#include "tuner/engine/compare/check.hpp"
#include <charconv>
#include <cmath>

namespace gputune::gate {
namespace {

double parse_threshold(const std::string& text) {
    double percent = 0;
    const char* end = text.data() + text.size();
    const std::string_view unit = trim({std::from_chars(text.data(), end, percent).ptr, end});
    if ((!unit.empty() && unit != "%") || !std::isfinite(percent) || percent <= 0) {
        throw InputError("--threshold takes a percentage above zero, such as 3%, and '{}' is not one", text);
    }
    if (unit.empty() && percent < 1) {
        throw InputError("--threshold {0} could mean {0}% or {1:g}%: write one of those", text, 100 * percent);
    }
    return percent / 100;
}

class CheckCommand : public Subcommand {
public:
    std::vector<Option> options() override {
        return {
            {"JOB", "", "Job files, or folders of them", &request_.jobs, {}, true},
            {"--against", "REF", "The baseline: a name given to --save, or else a git revision", &request_.against},
            {"--save", "NAME", "If the check passes, keep these jobs and their files as a baseline", &request_.save},
            {"--threshold", "PERCENT", "How much slower is too slow (default: 3%)", &threshold_},
            {"--budget", "TIME", "How long each case may be timed for (default: 60s)", &budget_},
            {"--allow-new", "", "Pass although there is no working baseline to compare with",
             &request_.policy.allow_new},
            {"--allow-removed", "", "Pass although a job or a case has vanished", &request_.policy.allow_removed},
            {"--allow-changed", "", "Pass although a job computes something else than in the baseline",
             &request_.policy.allow_changed},
            {"--junit", "FILE", "Also write JUnit XML", &junit_},
            {"--markdown", "FILE", "Also write Markdown, for a pull request", &markdown_},
            common_.timeout_option(),
            common_.device_option(),
            common_.db_option(),
            common_.set_option(),
            common_.json_option()};
    }

    int run() override {
        const OutputGuard guard({{"--junit", junit_}, {"--markdown", markdown_}}, common_.store_path());
        check_options();
        catch_interrupts();
        request_.sets = common_.sets;
        Check check(request_, common_.environment());
        if (!request_.against.empty() && common_.device.empty() && default_device() == "cpu") {
            throw SystemError("no NVIDIA driver was found, and a runner that has lost its GPU must not pass; to "
                              "compare on the CPU, add --device cpu");
        }
        const std::unique_ptr<Executor> executor = common_.open_device();
        say(device_headline(executor->info(), !common_.device.empty()));
        const CheckResult result = check.run(*executor, guard);
        show(result);
        check.save(result);
        return static_cast<int>(exit_code_of(result));
    }

private:
    void check_options() {
        if (request_.against.empty() && request_.save.empty()) {
            throw InputError("check needs a baseline: --against REF compares with one, and --save NAME makes one");
        }
        request_.policy.threshold = parse_threshold(threshold_);
        request_.policy.budget_ms = parse_duration_ms(budget_, "--budget");
        static_cast<void>(common_.timeout_ms());
        for (const std::string& file : {junit_, markdown_}) {
            if (!file.empty() && (fs::is_directory(file) || !fs::is_directory(fs::absolute(file).parent_path()))) {
                throw InputError("cannot write {}: name a file in a folder that exists", file);
            }
        }
    }

    void show(const CheckResult& result) const {
        if (common_.json) {
            print_json(check_json(result));
        } else {
            fmt::print("{}", check_text(result));
        }
        std::fflush(stdout);
        if (!junit_.empty()) {
            write_file(junit_, check_junit(result));
        }
        if (!markdown_.empty()) {
            write_file(markdown_, check_markdown(result));
        }
    }

    CommonOptions common_;
    CheckRequest request_;
    std::string threshold_ = "3%";
    std::string budget_ = "60s";
    std::string junit_;
    std::string markdown_;
};

const Registration<CheckCommand> check_registration(40, "check", "Fail if a kernel has become slower or wrong");

} // namespace
} // namespace gputune::gate
