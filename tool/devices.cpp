#include "profiler/base/text.hpp"
#include "tool/output/common_options.hpp"
#include "tool/output/terminal.hpp"
#include "tuner/engine/job_case.hpp"

#include <nlohmann/json.hpp>

namespace gputune {
namespace {

/// Runs `attempt`, and returns its error message, if any.
std::string problem_with(const std::function<void()>& attempt) {
    try {
        attempt();
    } catch (const SystemError& error) {
        return error.what();
    }
    return "";
}

/// Compiles, launches, verifies and times a test kernel. Returns why counters are unavailable, if they are.
std::string try_kernel(Executor& executor) {
    const std::string source = "__global__ void gputune_trial(int* out) { out[threadIdx.x] = threadIdx.x; }\n";
    const Extent block = {32, 1, 1};
    const Sources sources{{{"trial.cu", source}}, {}, hash_bytes(source)};
    const KernelRequest kernel{"gputune_trial", {}, executor.info().kind == DeviceKind::cpu ? block : Extent{}};
    Variant variant{
        .programs = {{.request = {.sources = sources, .kernels = {kernel}}}},
        .buffers = {{.name = "out", .type = Scalar::int32, .count = 32}},
        .launches = {{.block = block, .arguments = {{"out", {{"out", TypeKind::pointer, std::string(8, '\0'), 0}}}}}}};
    if (const auto fault = compile_variant(executor, variant)) {
        throw SystemError("a trivial kernel does not compile: {}", fault->reason);
    }
    const Reply reply = executor.run(MeasureRequest{.variant = variant}, {});
    if (const auto* fault = std::get_if<Fault>(&reply)) {
        throw SystemError("a trivial kernel fails: {}", fault->reason);
    }
    const Reply counted = executor.run(CountersRequest{variant}, {});
    const auto* fault = std::get_if<Fault>(&counted);
    return fault != nullptr ? "reading them failed, as it can while another process uses the GPU: " + fault->reason
                            : std::get<CountersRequest::Answer>(counted).front().missing;
}

struct Finding {
    std::string spec;
    std::optional<DeviceInfo> info;
    std::string problem;
    std::string no_counters;
};

void print_finding(const Finding& finding, bool is_default) {
    const std::string verdict =
        finding.problem.empty() ? styled("works", Style::green) : styled("does not work", Style::red);
    fmt::print("{}{}: {}{}\n", styled(finding.spec, Style::bold), finding.info ? "  " + finding.info->name : "",
               verdict, is_default ? " (the default)" : "");
    if (const auto& info = finding.info) {
        const bool gpu = info->kind == DeviceKind::cuda;
        fmt::print("  {}, {}, {} of memory, {} of cache\n", info->architecture,
                   count_of(info->sms, gpu ? "SM" : "core"), format_bytes(info->memory_bytes),
                   format_bytes(info->cache_bytes));
        if (gpu) {
            fmt::print("  driver    {}\n", info->driver);
        }
        fmt::print("  compiler  {}\n  timer     {}\n", info->compiler, info->timer);
        if (finding.problem.empty()) {
            fmt::print("  counters  {}\n",
                       finding.no_counters.empty() ? "available" : "verdicts are estimated: " + finding.no_counters);
        }
        for (const std::string& note : info->notes) {
            fmt::print("  {}\n", note);
        }
    }
    if (!finding.problem.empty()) {
        fmt::print("  {}\n", finding.problem);
    }
}

Json finding_to_json(const Finding& finding) {
    Json json = finding.info ? device_to_json(*finding.info) : Json{{"spec", finding.spec}};
    json["works"] = finding.problem.empty();
    if (finding.problem.empty()) {
        json.update({{"sms", finding.info->sms},
                     {"memory_bytes", finding.info->memory_bytes},
                     {"counters", finding.no_counters.empty()},
                     {"notes", finding.info->notes}});
    } else {
        json["problem"] = finding.problem;
    }
    return json;
}

class DevicesCommand : public Subcommand {
public:
    std::vector<Option> options() override { return {common_.json_option()}; }

    int run() override {
        const std::string usual = default_device();
        std::vector<Finding> findings;
        std::vector<std::string> specs;
        const std::string no_gpus = usual == "cpu"
                                        ? "there is no NVIDIA driver: install it, or in a container pass --gpus all"
                                        : problem_with([&] { specs = list_gpus(); });
        if (!no_gpus.empty()) {
            findings.push_back({.spec = "cuda", .problem = no_gpus});
        }
        specs.emplace_back("cpu");
        bool default_works = false;
        for (const std::string& spec : specs) {
            Finding& finding = findings.emplace_back(Finding{spec});
            finding.problem = problem_with([&] {
                const std::unique_ptr<Executor> executor = open_executor(spec, common_.timeout_ms());
                finding.info = executor->info();
                finding.no_counters = try_kernel(*executor);
            });
            default_works = default_works || (spec == usual && finding.problem.empty());
        }

        Json listed = Json::array();
        for (const Finding& finding : findings) {
            listed.push_back(finding_to_json(finding));
            if (!common_.json) {
                print_finding(finding, finding.spec == usual);
            }
        }
        if (common_.json) {
            print_json({{"default", usual}, {"devices", listed}});
        }
        return static_cast<int>(default_works ? ExitCode::done : ExitCode::system);
    }

private:
    CommonOptions common_;
};

const Registration<DevicesCommand> devices_registration(90, "devices", "List the devices, and what works on each");

} // namespace
} // namespace gputune
