#include "profiler/base/files.hpp"
#include "profiler/base/process.hpp"
#include "profiler/base/text.hpp"
#include "profiler/job/data/data_files.hpp"
#include "profiler/job/read/load_job.hpp"
#include "tool/output/common_options.hpp"
#include "tool/output/terminal.hpp"
#include "tool/output/timeline.hpp"
#include "tool/schedule/run_output.hpp"
#include "tuner/engine/output_guard.hpp"

namespace gputune {
namespace {

class RunCommand : public Subcommand {
public:
    std::vector<Option> options() override {
        Option device = common_.device_option();
        device.help = "A device, or several to split the grid between: cuda:0,cuda:1,cpu (default: the first GPU)";
        return {{.name = "JOB", .help = "A YAML or T1 job file", .target = &job_, .required = true},
                {"--iterations", "N", "Run it this many times, dividing the grid anew after each (default: 1)",
                 &iterations_},
                {"-o,--output", "DIR", "Save each buffer that the kernel writes as DIR/NAME.npy", &output_},
                {"--split", "", "Start from the stored split, start afresh, or keep the even split (default: stored)",
                 &split_, splits_},
                {"--verify-every", "N", "Of a split run, verify only every Nth iteration and the last (default: 1)",
                 &verify_every_},
                {"--trace", "FILE", "Write the timeline for ui.perfetto.dev", &trace_},
                common_.timeout_option(),
                device,
                common_.db_option(),
                common_.set_option(),
                common_.json_option()};
    }

    int run() override {
        RunRequest request{checked_count(iterations_, "--iterations"), checked_count(verify_every_, "--verify-every"),
                           static_cast<SplitChoice>(std::ranges::find(splits_, split_) - splits_.begin()),
                           !output_.empty()};
        if (is_terminal(stderr)) {
            request.iterated = [&, done = 0](const Iteration& iteration) mutable {
                const std::string progress = fmt::format("iteration {}: {}", ++done, format_time(iteration.time_ms));
                show_progress(done < request.iterations ? progress : "");
            };
        }
        const OutputGuard guard({{"--trace", trace_}}, common_.store_path());
        const Job job = load_job(job_, common_.sets);
        make_folder(output_);
        // An interrupt has nothing to store, so it only needs time to remove the temporary files.
        limit_time_to_stop(2);
        catch_interrupts();
        const Environment environment = common_.environment();
        const Devices devices(common_.device, environment);
        const DeviceInfo& device = devices.executors.front()->info();
        guard.protect(job, device);
        TraceFile trace(trace_);
        const std::vector<BoundJob> cases = bind_job(job, device);

        Json answers = Json::array();
        std::vector<std::string> failures;
        for (std::size_t index = 0; index < cases.size(); ++index) {
            const RunResult result = run_job(cases[index], devices, request, environment);
            const std::string title = title_of(result.chosen.front().context);
            const std::vector<std::string> files =
                save(result, cases.size() > 1 ? fmt::format("case{}", index + 1) : "", cases[index], device);
            trace.add(title, result.timeline.empty() ? launches_of(result, devices.names.front()) : result.timeline);
            answers.emplace_back(run_json(result))
                .update({{"outputs", files}, {"timeline", timeline_json(result.timeline)}});
            if (!result.failure.empty()) {
                failures.push_back(fmt::format("{}: {}", title, result.failure));
            } else if (!common_.json) {
                fmt::print("{}{}{}{}", index > 0 ? "\n" : "", run_text(result, devices, request),
                           files.empty() ? "" : "  Saved " + join(files, ", ") + "\n",
                           result.timeline.empty() ? "" : "\n" + timeline_text(result.timeline));
            }
        }
        trace.finish();
        if (common_.json) {
            Json answer = answers.front();
            if (cases.size() > 1) {
                answer["cases"] = std::move(answers);
                answer["verified"] = answer["verified"] == true && failures.empty();
            }
            print_json(answer);
        }
        if (!failures.empty()) {
            throw NegativeAnswer("{}", join(failures, "\n"));
        }
        return 0;
    }

private:
    static std::int64_t checked_count(std::optional<std::int64_t> count, std::string_view flag) {
        constexpr std::int64_t most = 100000;
        if (count && (*count < 1 || *count > most)) {
            throw InputError("{} takes a number from 1 to {}, and not {}", flag, most, *count);
        }
        return count.value_or(1);
    }

    static void make_folder(const fs::path& folder) {
        std::error_code error;
        if (!folder.empty() && (fs::create_directories(folder, error), error)) {
            throw InputError("cannot save outputs in the folder {}: {}", folder.string(), error.message());
        }
    }

    /// The iterations of a plain run, end to end.
    static Timeline launches_of(const RunResult& result, const std::string& device) {
        Timeline timeline;
        for (const Iteration& iteration : result.iterations) {
            const double start_ms = timeline.empty() ? 0 : timeline.back().end_ms;
            timeline.push_back({device, "kernel", start_ms, start_ms + iteration.time_ms});
        }
        return timeline;
    }

    /// Which buffers are outputs is known only after the run. Saves all of them or none.
    [[nodiscard]] std::vector<std::string> save(const RunResult& result, const std::string& subfolder,
                                                const BoundJob& one, const DeviceInfo& device) const {
        if (output_.empty()) {
            return {};
        }
        const fs::path folder = fs::path(output_) / subfolder;
        std::vector<std::string> files;
        std::vector<Output> outputs = {{"--trace", trace_}};
        for (const Buffer& buffer : result.outputs) {
            std::string name = buffer.name + ".npy";
            std::ranges::replace(name, '/', '_');
            outputs.push_back({"-o", files.emplace_back(folder / name), Output::Kind::array});
        }
        OutputGuard(outputs, common_.store_path()).protect(*one.job, device);
        for (std::size_t index = 0; index < files.size(); ++index) {
            const Buffer& buffer = result.outputs[index];
            make_folder(folder);
            DraftFile file(files[index]);
            file.append(npy_header(buffer.type, buffer.count, DataFiles(one).comment_for_output(files[index])));
            file.append({reinterpret_cast<const char*>(buffer.initial.bytes().data()), buffer.initial.size()});
            file.finish();
        }
        return files;
    }

    const std::vector<std::string> splits_ = {"stored", "fresh", "even"};
    CommonOptions common_;
    std::string job_;
    std::string output_;
    std::string trace_;
    std::string split_ = "stored";
    std::optional<std::int64_t> iterations_;
    std::optional<std::int64_t> verify_every_;
};

const Registration<RunCommand>
    run_registration(45, "run", "Run a job in its best configuration, on one device or split between several");

} // namespace
} // namespace gputune
