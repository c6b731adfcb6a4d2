#include "profiler/base/files.hpp"
#include "profiler/base/statistics.hpp"
#include "profiler/client/compile_cache.hpp"
#include "profiler/client/executor.hpp"
#include "profiler/client/worker.hpp"
#include "profiler/device/occupancy.hpp"

#include <sched.h>

#include <algorithm>
#include <condition_variable>
#include <list>
#include <mutex>
#include <set>

namespace gputune {
namespace {

constexpr double compile_timeout_ms = 300e3;
constexpr double device_timeout_ms = 600e3;

/// Keeps compiles and CPU timing runs from overlapping. Several of one kind may run at once; timing has priority.
class CoreGate {
public:
    enum Use : std::uint8_t { compiling, timing };

    explicit CoreGate(Use use) : use_(use) {
        std::unique_lock lock(mutex);
        users[timing] += use == timing ? 1 : 0;
        changed.wait(lock, [&] { return users[use == timing ? compiling : timing] == 0; });
        users[compiling] += use == compiling ? 1 : 0;
    }
    CoreGate(const CoreGate&) = delete;
    CoreGate& operator=(const CoreGate&) = delete;
    ~CoreGate() {
        const std::scoped_lock lock(mutex);
        --users[use_];
        changed.notify_all();
    }

private:
    static inline std::mutex mutex;
    static inline std::condition_variable changed;
    static inline std::array<int, 2> users{};
    Use use_;
};

std::size_t compilers_for_this_machine(std::size_t sharers) {
    if (const auto chosen = environment_variable("GPUTUNE_COMPILERS")) {
        const int count = std::atoi(chosen->c_str());
        if (count < 1) {
            throw InputError("GPUTUNE_COMPILERS is '{}', and must be a number from 1 up", *chosen);
        }
        return count;
    }
    // More compilers would make the search propose too many trials without feedback, and each may take 0.5 GB.
    constexpr int most = 32;
    cpu_set_t cores;
    const std::size_t count = ::sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : most;
    return std::clamp<std::size_t>(count / sharers, 1, most);
}

class LocalExecutor : public Executor {
public:
    LocalExecutor(const std::string& spec, double launch_timeout_ms, std::size_t sharers)
        : kind_(spec.substr(0, spec.find(':'))), most_compilers_(compilers_for_this_machine(sharers)) {
        device_.emplace(Worker::Setup{kind_, OpenDevice{spec}, scratch_.path(), launch_timeout_ms, device_timeout_ms});
        info_ = std::get<DeviceInfo>(device_->start({}));
        // The worker is part of the toolchain: it wraps the source, and on the CPU it generates the code.
        const fs::path program = worker_program(kind_);
        cache_.emplace(fmt::format("{} {} {} {}", info_.architecture, info_.compiler, fs::file_size(program),
                                   fs::last_write_time(program).time_since_epoch().count()));
    }
    explicit LocalExecutor(DeviceInfo target) : kind_("cuda"), info_(std::move(target)) {}

    [[nodiscard]] const DeviceInfo& info() const override { return info_; }
    [[nodiscard]] std::size_t compilers() const override { return most_compilers_; }

    CompileResult compile(const CompileRequest& request, const std::stop_token& stop) override {
        const Hash key = cache_ ? cache_->key_of(request) : Hash();
        const Lease lease(*this, key);
        if (auto cached = cache_ ? cache_->find(key) : std::nullopt) {
            return std::move(*cached);
        }
        const CoreGate gate(CoreGate::compiling);
        lease.worker().start(stop);
        const Stopwatch stopwatch;
        Reply reply = lease.worker().call(request, stop);
        if (const auto* fault = std::get_if<Fault>(&reply)) {
            return {std::nullopt, "the compiler failed: " + fault->reason, stopwatch.elapsed_ms(), Cause::toolchain};
        }
        CompileResult result = std::get<CompileResult>(std::move(reply));
        result.compile_ms = stopwatch.elapsed_ms();
        // Failures are not cached here: the store records them, and decides which to retry.
        if (cache_ && result.binary) {
            cache_->save(key, result);
        }
        return result;
    }

    Reply run(const Request& request, const std::stop_token& stop) override {
        if (!device_) {
            throw InputError("{} is an architecture and not a device, so nothing can run on it", info_.name);
        }
        const std::scoped_lock lock(device_mutex_);
        std::optional<CoreGate> gate;
        if (info_.kind == DeviceKind::cpu) {
            gate.emplace(CoreGate::timing);
        }
        return device_->call(request, stop);
    }

private:
    /// Holds a compiler and exclusive use of a cache key, so configurations that differ only in launch share a compile.
    class Lease {
    public:
        Lease(LocalExecutor& executor, Hash key) : executor_(executor), key_(std::move(key)) {
            std::unique_lock lock(executor.pool_mutex_);
            executor.pool_changed_.wait(lock, [&] {
                return executor.leased_keys_.size() < executor.most_compilers_ &&
                       (key_.empty() || !executor.leased_keys_.contains(key_));
            });
            executor.leased_keys_.insert(key_);
            if (executor.idle_compilers_.empty()) {
                held_.emplace_back(Worker::Setup{executor.kind_, OpenCompiler{executor.info_.architecture},
                                                 executor.scratch_.path(), 0, compile_timeout_ms});
            } else {
                held_.splice(held_.end(), executor.idle_compilers_, executor.idle_compilers_.begin());
            }
        }
        Lease(const Lease&) = delete;
        Lease& operator=(const Lease&) = delete;
        ~Lease() {
            const std::scoped_lock lock(executor_.pool_mutex_);
            executor_.idle_compilers_.splice(executor_.idle_compilers_.begin(), held_);
            executor_.leased_keys_.erase(executor_.leased_keys_.find(key_));
            executor_.pool_changed_.notify_all();
        }
        [[nodiscard]] Worker& worker() const { return held_.front(); }

    private:
        LocalExecutor& executor_;
        Hash key_;
        mutable std::list<Worker> held_;
    };

    std::string kind_;
    DeviceInfo info_;
    std::size_t most_compilers_ = compilers_for_this_machine(1);
    /// A killed parent leaves its folder behind; a later run sweeps it away.
    TemporaryDirectory scratch_{swept_cache_directory("scratch")};
    std::optional<CompileCache> cache_;

    std::mutex device_mutex_;
    std::optional<Worker> device_;

    std::mutex pool_mutex_;
    std::condition_variable pool_changed_;
    std::list<Worker> idle_compilers_;
    std::multiset<Hash> leased_keys_;
};

} // namespace

std::string checked_device_spec(const std::string& spec) {
    const std::size_t colon = spec.find(':');
    const std::string kind = spec.substr(0, colon);
    const std::string number = colon == std::string::npos ? "0" : spec.substr(colon + 1);
    constexpr std::size_t most_digits = 5;
    if ((kind != "cuda" && kind != "cpu") || number.empty() || number.size() > most_digits ||
        number.find_first_not_of("0123456789") != std::string::npos) {
        throw InputError("'{}' is not a device: use cuda:N, cpu or cpu:N (`gputune devices` lists them)", spec);
    }
    return spec == "cuda" ? "cuda:0" : spec;
}

std::unique_ptr<Executor> open_executor(const std::string& spec, double launch_timeout_ms, std::size_t sharers) {
    return std::make_unique<LocalExecutor>(spec.empty() ? default_device() : checked_device_spec(spec),
                                           launch_timeout_ms, sharers);
}

std::unique_ptr<Executor> open_compile_only_executor(const std::string& architecture) {
    return std::make_unique<LocalExecutor>(describe_architecture(architecture));
}

std::vector<std::string> list_gpu_uuids() {
    Worker worker({"cuda", ListDevices{}, fs::temp_directory_path(), 0, device_timeout_ms});
    return std::get<ListDevices::Answer>(worker.start({}));
}

std::vector<std::string> list_gpus() {
    std::vector<std::string> specs(list_gpu_uuids().size());
    for (std::size_t ordinal = 0; ordinal < specs.size(); ++ordinal) {
        specs[ordinal] = "cuda:" + std::to_string(ordinal);
    }
    return specs;
}

} // namespace gputune
