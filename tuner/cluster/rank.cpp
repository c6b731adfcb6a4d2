#include "tuner/cluster/rank.hpp"

#include "profiler/base/process.hpp"
#include "tuner/cluster/mailbox.hpp"

#include "profiler/base/files.hpp"
#include "profiler/base/machine.hpp"
#include "profiler/base/text.hpp"
#include "profiler/client/worker.hpp"
#include <algorithm>
#include <future>
#include <sched.h>
#include <sstream>

namespace gputune::cluster {
namespace {

class Rank {
public:
    Rank(Transport& transport, double rank_timeout_ms) : mailbox_(transport), rank_timeout_ms_(rank_timeout_ms) {}

    void serve(const std::string& job, const std::function<RankDevice()>& open_rank_device) {
        mailbox_.send(0, hello_from_here(job));
        // A driver can take a minute to start, and rank 0 must hear from this rank meanwhile.
        opening_ = std::async(std::launch::async, [&] { offer(open_rank_device); });
        Stopwatch since_sign;
        while (!dismissed_ && !interrupted()) {
            for (Mailbox::Delivery& delivery : mailbox_.exchange()) {
                if (delivery.message) {
                    std::visit([&](auto& message) { read(std::move(message)); }, *delivery.message);
                }
            }
            if (since_sign.elapsed_ms() > rank_timeout_ms_ / keep_alives) {
                mailbox_.send(0, KeepAlive{});
                since_sign = {};
            }
            std::erase_if(tasks_, [](const auto& task) {
                return task.second.done.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
            });
        }
        for (auto& [id, task] : tasks_) {
            task.stop.request_stop();
        }
        mailbox_.send(0, Shutdown{dismissed_ ? "" : "it was interrupted"});
        for (const Stopwatch waited; !mailbox_.all_sent_to(0) && waited.elapsed_ms() < rank_timeout_ms_;) {
            mailbox_.exchange();
        }
    }

private:
    struct Task {
        std::stop_source stop;
        std::future<void> done;
    };

    void offer(const std::function<RankDevice()>& open_rank_device) {
        try {
            device_ = open_rank_device();
            const Executor* executor = device_.executor.get();
            mailbox_.send(0, executor == nullptr ? DeviceOffer{}
                                                 : DeviceOffer{executor->info(), executor->compilers(), device_.unit,
                                                               device_.toolchain});
        } catch (const std::exception& error) {
            mailbox_.send(0, Response{0, Refusal{exit_code_of(error), error.what()}});
        }
    }

    void answer(const Question& question, const std::stop_token& stop) {
        try {
            if (const auto* played = std::get_if<PlayRequest>(&question.request)) {
                mailbox_.send(0, Response{question.id, play(played->row, played->launched, played->sampling)});
                return;
            }
            const Request request = decode_request(std::get<Packet>(question.request));
            const auto* compile = std::get_if<CompileRequest>(&request);
            Executor& executor = *device_.executor;
            const Reply reply = compile != nullptr ? executor.compile(*compile, stop) : executor.run(request, stop);
            mailbox_.send(0, Response{question.id, encode(reply)});
        } catch (const std::exception& error) {
            mailbox_.send(0, Response{question.id, Refusal{exit_code_of(error), error.what()}});
        }
    }

    void read(Question question) {
        Task& task = tasks_[question.id];
        task.done = std::async(std::launch::async, [this, question = std::move(question),
                                                    stop = task.stop.get_token()] { answer(question, stop); });
    }
    void read(Cancel cancel) {
        if (const auto task = tasks_.find(cancel.id); task != tasks_.end()) {
            task->second.stop.request_stop();
        }
    }
    void read(const Shutdown& /*message*/) { dismissed_ = true; }
    void read(const auto& /*message*/) { throw SystemError("rank 0 sent what only other ranks send"); }

    Mailbox mailbox_;
    double rank_timeout_ms_;
    bool dismissed_ = false;
    RankDevice device_;
    std::future<void> opening_;
    std::map<std::uint64_t, Task> tasks_;
};

/// The threads that later start workers are children of the main one, and inherit its cores.
void bind_to_core(int core) {
    cpu_set_t one{};
    CPU_SET(core, &one);
    if (::sched_setaffinity(0, sizeof one, &one) != 0 || ::sched_setaffinity(::getpid(), sizeof one, &one) != 0) {
        throw_errno(fmt::format("cannot bind this rank to core {}", core));
    }
}

RankDevice open_cpu(const std::string& spec, double launch_timeout_ms, const RankPlacement& placement) {
    const std::vector<int> cores = processors_of(spec);
    const int core = cores[placement.index_on_cores % cores.size()];
    // Bind the rank's compilers to its core too, so that they cannot disturb another rank's times.
    if (cores.size() == 1 || placement.count_on_cores > 1) {
        bind_to_core(core);
    }
    return {open_executor("cpu", launch_timeout_ms), fmt::format("core {} of {}", core, hello_from_here("").host)};
}

} // namespace

void serve_rank(Transport& transport, const std::string& job, double rank_timeout_ms,
                const std::function<RankDevice()>& open_rank_device) {
    Rank(transport, rank_timeout_ms).serve(job, open_rank_device);
}

std::vector<std::string> device_specs(const std::string& option) {
    if (option == "all") {
        std::vector<std::string> all = default_device() == "cpu" ? std::vector<std::string>{"cpu"} : list_gpus();
        if (all.empty()) {
            throw SystemError("NVIDIA's driver shows no GPU: check nvidia-smi and CUDA_VISIBLE_DEVICES");
        }
        return all;
    }
    std::vector<std::string> specs;
    std::istringstream parts((option.empty() ? default_device() : option) + ",");
    for (std::string part; std::getline(parts, part, ',');) {
        const std::string spec = checked_device_spec(std::string(trim(part)));
        if (std::ranges::find(specs, spec) != specs.end()) {
            throw InputError("--device names {} twice, and kernels that share a device would slow each other down",
                             spec);
        }
        specs.push_back(spec);
    }
    return specs;
}

RankDevice open_rank_device(const std::string& option, double launch_timeout_ms, const RankPlacement& placement) {
    const std::vector<std::string> specs = device_specs(option.empty() ? "all" : option);
    const std::string& spec = specs.at(placement.index % specs.size());
    RankDevice opened;
    if (spec.starts_with("cpu")) {
        opened = open_cpu(spec, launch_timeout_ms, placement);
    } else {
        opened.executor = open_executor(spec, launch_timeout_ms, placement.count_on_cores);
        opened.unit = list_gpu_uuids().at(std::stoul(spec.substr(spec.find(':') + 1)));
    }
    const DeviceInfo& device = opened.executor->info();
    opened.toolchain = fmt::format("{} {} {}", device.architecture, device.compiler,
                                   hash_bytes(read_file(worker_program(spec.substr(0, spec.find(':'))))));
    return opened;
}

} // namespace gputune::cluster
