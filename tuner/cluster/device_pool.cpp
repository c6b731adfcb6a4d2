#include "tuner/cluster/device_pool.hpp"

#include "profiler/client/compile_cache.hpp"

#include <algorithm>
#include <future>
#include <set>

namespace gputune::cluster {
namespace {

class RemoteExecutor : public Executor {
public:
    RemoteExecutor(Coordinator& coordinator, Coordinator::Member member)
        : coordinator_(coordinator), member_(std::move(member)), cache_(member_.offer.toolchain) {}

    [[nodiscard]] const DeviceInfo& info() const override { return member_.offer.device; }
    [[nodiscard]] std::size_t compilers() const override { return member_.offer.compilers; }

    /// Rank 0 keeps the code, since the ranks may have no file system in common.
    CompileResult compile(const CompileRequest& request, const std::stop_token& stop) override {
        const Hash key = cache_.key_of(request);
        if (std::optional<CompileResult> cached = cache_.find(key)) {
            return std::move(*cached);
        }
        CompileResult result = std::get<CompileResult>(coordinator_.ask(member_.rank, request, stop));
        // Do not cache failures, which may be transient, as when a compiler is killed.
        if (result.binary) {
            cache_.save(key, result);
        }
        return result;
    }

    Reply run(const Request& request, const std::stop_token& stop) override {
        return coordinator_.ask(member_.rank, request, stop);
    }

private:
    Coordinator& coordinator_;
    Coordinator::Member member_;
    CompileCache cache_;
};

/// The programs that a group is compiling at this moment.
struct Claims {
    std::mutex mutex;
    std::condition_variable_any released;
    std::set<Hash> held;
};

/// If another device of the group is compiling the same program, waits for it and uses the cached result.
class GroupExecutor : public Executor {
public:
    GroupExecutor(std::unique_ptr<Executor> executor, std::shared_ptr<Claims> claims)
        : executor_(std::move(executor)), claims_(std::move(claims)) {}

    [[nodiscard]] const DeviceInfo& info() const override { return executor_->info(); }
    [[nodiscard]] std::size_t compilers() const override { return executor_->compilers(); }
    Reply run(const Request& request, const std::stop_token& stop) override { return executor_->run(request, stop); }

    CompileResult compile(const CompileRequest& request, const std::stop_token& stop) override {
        const Hash key = hash_bytes(encode(Request(request)).bytes);
        std::unique_lock lock(claims_->mutex);
        if (!claims_->released.wait(lock, stop, [&] { return claims_->held.insert(key).second; })) {
            throw Interrupted("interrupted");
        }
        lock.unlock();
        const auto release = [&](Claims* claims) {
            const std::scoped_lock again(claims->mutex);
            claims->held.erase(key);
            claims->released.notify_all();
        };
        const std::unique_ptr<Claims, decltype(release)> claim(claims_.get(), release);
        return executor_->compile(request, stop);
    }

private:
    std::unique_ptr<Executor> executor_;
    std::shared_ptr<Claims> claims_;
};

class FirstWorking : public Executor {
public:
    explicit FirstWorking(std::vector<Executor*> executors) : executors_(std::move(executors)) {}

    [[nodiscard]] const DeviceInfo& info() const override { return executors_.front()->info(); }
    [[nodiscard]] std::size_t compilers() const override { return executors_.front()->compilers(); }
    CompileResult compile(const CompileRequest& request, const std::stop_token& stop) override {
        return in_turn([&](Executor& executor) { return executor.compile(request, stop); });
    }
    Reply run(const Request& request, const std::stop_token& stop) override {
        return in_turn([&](Executor& executor) { return executor.run(request, stop); });
    }

private:
    /// A lost executor throws at once, so there is no need to track which are lost.
    template <class Call>
    std::invoke_result_t<Call, Executor&> in_turn(const Call& call) {
        for (std::size_t index = 0;; ++index) {
            try {
                return call(*executors_[index]);
            } catch (const ExecutorLost&) {
                if (index + 1 == executors_.size()) {
                    throw;
                }
            }
        }
    }

    std::vector<Executor*> executors_;
};

DevicePool form_teams(std::vector<DevicePool::Unit> units, const SameDevice& alike) {
    DevicePool pool;
    for (DevicePool::Unit& unit : units) {
        const auto group = std::ranges::find_if(pool.groups, [&](const DevicePool::Group& other) {
            return alike(other.front().executor->info(), unit.executor->info());
        });
        (group == pool.groups.end() ? pool.groups.emplace_back() : *group).push_back(std::move(unit));
    }
    for (DevicePool::Group& group : pool.groups) {
        const auto claims = group.size() > 1 ? std::make_shared<Claims>() : nullptr;
        for (std::size_t index = 0; claims && index < group.size(); ++index) {
            group[index].executor = std::make_unique<GroupExecutor>(std::move(group[index].executor), claims);
        }
    }
    return pool;
}

} // namespace

DevicePool open_local_pool(const std::vector<std::string>& specs, double launch_timeout_ms, const SameDevice& alike) {
    std::vector<std::future<std::unique_ptr<Executor>>> opening;
    opening.reserve(specs.size());
    for (const std::string& spec : specs) {
        opening.push_back(std::async(std::launch::async, open_executor, spec, launch_timeout_ms, specs.size()));
    }
    std::vector<DevicePool::Unit> units;
    units.reserve(specs.size());
    for (std::size_t index = 0; index < specs.size(); ++index) {
        units.push_back({specs[index], opening[index].get()});
    }
    return form_teams(std::move(units), alike);
}

DevicePool gather_pool(Coordinator& coordinator, const SameDevice& alike, const Notify& notify) {
    std::vector<DevicePool::Unit> units;
    std::map<std::string, std::string> users;
    for (const Coordinator::Member& member : coordinator.gather()) {
        const auto [user, is_first] = users.emplace(member.offer.unit, member.name);
        if (!is_first && member.offer.device.kind == DeviceKind::cuda) {
            notify(fmt::format("Going on without {}: it has the GPU of {}, and each would spoil the other's times. "
                               "Start one rank for each GPU, and one more.",
                               member.name, user->second));
            continue;
        }
        if (!is_first) {
            notify(fmt::format("{} shares its core with {}, which makes their times noisy", member.name, user->second));
        }
        units.push_back({member.name, std::make_unique<RemoteExecutor>(coordinator, member)});
    }
    return form_teams(std::move(units), alike);
}

std::unique_ptr<Executor> first_working(std::vector<Executor*> executors) {
    return std::make_unique<FirstWorking>(std::move(executors));
}

} // namespace gputune::cluster
