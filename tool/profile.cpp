#include "profiler/base/text.hpp"
#include "tool/output/terminal.hpp"
#include "tool/profile/profile_output.hpp"
#include "tuner/engine/output_guard.hpp"

#include <nlohmann/json.hpp>
#include <unistd.h>

#include "profiler/job/read/load_job.hpp"
#include "tool/output/common_options.hpp"
#include <cstring>

namespace gputune {
namespace {

class ProfileCommand : public Subcommand {
public:
    std::vector<Option> options() override {
        return {{"JOB", "", "A job file. For a program instead: gputune profile -- PROGRAM ARGS...", &job_},
                {"--best", "", "Job: profile the stored winner, and not the default configuration", &best_},
                {"--arch", "sm_NN", "Job: only compile, and print resources and occupancy; needs no GPU", &arch_},
                {"--no-counters", "", "Job: estimate, even where hardware counters can be read", &no_counters_},
                {"--measure-ceilings", "", "Job: measure the device's ceilings again", &measure_ceilings_},
                {"--counters", "", "Program: add verdicts, from the first launches of each kernel", &program_.counters},
                {"--kernel", "REGEX", "Program: only the kernels whose names match", &program_.kernel_pattern},
                {"--top", "N", "Program: how many kernels the table shows (default: 20)", &top_},
                {"--trace", "FILE", "Program: write a timeline for ui.perfetto.dev", &program_.timeline_path},
                {"-o,--output", "FILE", "Write the profile here, and not to standard output", &output_},
                common_.timeout_option(),
                common_.device_option(),
                common_.db_option(),
                common_.set_option(),
                common_.json_option()};
    }

    void take_program(const std::vector<std::string>& words) override { program_.command = words; }

    int run() override {
        const OutputGuard guard({{"-o", output_}, {"--trace", program_.timeline_path}}, common_.store_path());
        guard.protect_command(program_.command);
        if (job_.empty() == program_.command.empty()) {
            throw InputError("name a job, as in `gputune profile JOB`, or a program, as in `gputune profile -- ./app`");
        }
        refuse({{"--counters", program_.counters && no_counters_}}, "contradicts --no-counters");
        check_output();
        return job_.empty() ? run_program() : run_job(guard);
    }

private:
    static void refuse(std::initializer_list<std::pair<const char*, bool>> flags, std::string_view why) {
        for (const auto& [flag, given] : flags) {
            if (given) {
                throw InputError("{} {}", flag, why);
            }
        }
    }

    /// Called first, so that a bad output path fails before a long run.
    void check_output() const {
        if (output_.empty()) {
            return;
        }
        const fs::path path = fs::absolute(output_);
        if (fs::is_directory(path) || ::access((fs::exists(path) ? path : path.parent_path()).c_str(), W_OK) != 0) {
            throw InputError("cannot write {}: {}", output_, std::strerror(fs::is_directory(path) ? EISDIR : errno));
        }
    }

    void show(const std::string& text) const {
        if (output_.empty()) {
            fmt::print("{}", text);
            std::fflush(stdout);
        } else {
            write_file(output_, text);
        }
    }

    static std::string answer_text(const Json& fields) {
        Json answer = {{"schema", 1}};
        answer.update(fields);
        return json_text(answer, 2) + "\n";
    }

    int run_job(const OutputGuard& guard) {
        refuse({{"--kernel", !program_.kernel_pattern.empty()},
                {"--top", top_.has_value()},
                {"--trace", !program_.timeline_path.empty()}},
               "is for a program, as in `gputune profile -- ./app`, and not for a job");
        refuse({{"--device", !arch_.empty() && !common_.device.empty()},
                {"--best", !arch_.empty() && best_},
                {"--measure-ceilings", !arch_.empty() && measure_ceilings_}},
               "needs a device, and --arch runs nothing: give one or the other");
        const Job job = load_job(job_, common_.sets);
        const std::unique_ptr<Executor> executor =
            arch_.empty() ? common_.open_device() : open_compile_only_executor(arch_);
        guard.protect(job, executor->info());
        std::string text = arch_.empty() ? device_headline(executor->info(), !common_.device.empty())
                                         : fmt::format("Compiled for {}, and not run. Waves are for {} SMs.", arch_,
                                                       executor->info().sms);
        if (common_.json || !output_.empty()) {
            say(text);
        }
        std::vector<JobProfile> profiles;
        std::optional<std::string> failure;
        try {
            const auto keep = [&](JobProfile profile) { profiles.push_back(std::move(profile)); };
            arch_.empty()
                ? profile_job(job, *executor, {best_, !no_counters_, measure_ceilings_}, common_.environment(), keep)
                : compile_job(job, *executor, keep);
        } catch (const NegativeAnswer& answer) {
            failure = answer.what();
        }
        if (common_.json) {
            Json answer = job_json(executor->info(), profiles);
            if (failure) {
                answer["reason"] = *failure;
            }
            show(answer_text(answer));
        } else if (!profiles.empty()) {
            text += "\n";
            for (const JobProfile& profile : profiles) {
                text += job_text(profile);
            }
            show(text);
        }
        if (failure) {
            throw NegativeAnswer("{}", *failure);
        }
        return 0;
    }

    int run_program() {
        refuse({{"--set", !common_.sets.empty()},
                {"--best", best_},
                {"--arch", !arch_.empty()},
                {"--measure-ceilings", measure_ceilings_}},
               "is for a job, and not for a program");
        refuse({{"--device", !common_.device.empty()}}, "is for a job: a program follows CUDA_VISIBLE_DEVICES");
        refuse({{"--top", top_.value_or(1) < 1}}, "takes a number from 1 up");

        const ProgramProfile profile = profile_program(program_);
        const trace::Summary& summary = profile.summary;
        if (common_.json || !summary.devices.empty()) {
            show(common_.json ? answer_text(program_json(profile)) : program_text(profile, top_.value_or(20)));
        }
        for (const std::string& note : remarks_on(profile)) {
            say("gputune: " + note);
        }
        if (!profile.kernels.empty()) {
            try {
                save_program_profile(Store::open_to_write(common_.store_path()), profile);
            } catch (const SystemError& error) {
                if (profile.status == 0) {
                    throw;
                }
                say(fmt::format("gputune: {}", error.what()));
            }
        }
        const ExitCode own = !summary.devices.empty()   ? ExitCode::done
                             : summary.refusals.empty() ? ExitCode::no
                                                        : ExitCode::system;
        return profile.status != 0 ? profile.status : static_cast<int>(own);
    }

    CommonOptions common_;
    std::string job_;
    std::string arch_;
    std::string output_;
    bool best_ = false;
    bool no_counters_ = false;
    bool measure_ceilings_ = false;
    ProgramRequest program_;
    std::optional<std::int64_t> top_;
};

const Registration<ProfileCommand> profile_registration(10, "profile",
                                                        "Say what limits a job's kernels, or an unmodified program's");

} // namespace
} // namespace gputune
