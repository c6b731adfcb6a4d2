#include "profiler/job/resolve/sources.hpp"
#include "tool/init/draft.hpp"
#include "tool/output/common_options.hpp"
#include "tool/output/terminal.hpp"
#include "tuner/engine/compare/job_list.hpp"
#include "tuner/engine/output_guard.hpp"

#include <nlohmann/json.hpp>

namespace gputune {
namespace {

class InitCommand final : public Subcommand {
public:
    std::vector<Option> options() override {
        return {
            {.name = "SOURCE", .help = "A .cu file, with or without host code", .target = &source_, .required = true},
            {"--kernel", "NAME", "The kernel to write the job for; repeat it for a pipeline", &kernels_},
            {"-I,--include", "DIR", "A folder that the source includes headers from", &include_},
            {"-o,--output", "FILE", "Where to write the job (default: SOURCE's name with .yaml, here); - prints it",
             &output_},
            {"--force", "", "Replace the job if it exists", &force_},
            common_.json_option(),
        };
    }

    int run() override {
        const ProgramSpec program{.source = source_, .place = "init", .include = include_};
        if (!fs::is_regular_file(source_)) {
            throw InputError("there is no file {}", source_);
        }
        const LoadedSources loaded = load_sources(fs::current_path(), program, {}, in_place);
        const Outline outline(loaded.sources);
        if (outline.kernels.empty()) {
            throw InputError("{} defines no __global__ function; if a header does, name its folder with -I", source_);
        }
        const Draft draft = draft_job(outline, kernels_);

        const bool printed = output_ == "-";
        const fs::path output = output_.empty() ? fs::path(source_).stem() += ".yaml" : fs::path(output_);
        const fs::path folder = fs::absolute(output).parent_path();
        std::vector<std::string> include;
        include.reserve(include_.size());
        for (const std::string& name : include_) {
            include.push_back(fs::relative(fs::absolute(name), folder));
        }
        const fs::path source = fs::relative(loaded.paths.front().parent_path(), folder) / fs::path(source_).filename();
        const std::string text =
            job_text(draft, source.lexically_normal(), include, install_prefix() / "share/gputune/job.schema.json");
        if (!printed) {
            save(output, text, loaded.paths);
        }
        if (common_.json) {
            print_json({{"job", printed ? Json() : Json(output.string())}, {"text", text}});
        } else {
            fmt::print("{}", text);
        }
        if (!printed) {
            say(fmt::format("\nWrote {0}. Check its sizes, then run: gputune profile {0}", output.string()));
        }
        return 0;
    }

private:
    void save(const fs::path& output, const std::string& text, const std::vector<fs::path>& sources) const {
        const OutputGuard guard({{"init", output, Output::Kind::job}}, common_.store_path());
        for (const fs::path& source : sources) {
            guard.protect(source, source_ + " or one of its headers");
        }
        if (!is_blank_file(output) && !gate::is_meant_as_a_job(fs::absolute(output))) {
            guard.protect(output, "something other than a job");
        }
        if (fs::is_regular_file(output) && !force_) {
            throw InputError("{} exists; name another file with -o, or replace it with --force", output.string());
        }
        write_file(output, text);
    }

    CommonOptions common_;
    std::string source_;
    std::vector<std::string> kernels_;
    std::vector<std::string> include_;
    std::string output_;
    bool force_ = false;
};

const Registration<InitCommand> init_command(5, "init", "Write a first job for the kernels of a .cu file");

} // namespace
} // namespace gputune
