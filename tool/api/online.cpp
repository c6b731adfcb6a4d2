#include "db/online.hpp"

#include "profiler/base/error.hpp"
#include "tool/api/boundary.hpp"
#include "tool/api/device_name.hpp"
#include "tool/api/store_handle.hpp"
#include "tuner/bandit/bandit.hpp"

#include <mutex>
#include <set>

using namespace gputune;

struct gputune_online {
    std::string name;
    std::vector<std::int64_t> values;
    std::unordered_map<std::int64_t, std::size_t> arm_of;
    Bandit bandit;
    std::filesystem::path store; ///< Empty when nothing is to be saved.
    std::string device;
    std::set<std::size_t> unsaved; ///< Only these arms are saved, to keep other processes' updates.
    std::mutex mutex;
};

namespace {

void restore_arms(gputune_online& online) {
    // Cap the weight of saved times, so that this run's times soon outweigh them.
    constexpr std::int64_t remembered = 16;
    const std::optional<Store> store = Store::open_to_read(online.store);
    for (const auto& [value, arm] : store ? stored_online_arms(*store, online.name, online.device) : OnlineArms{}) {
        if (const auto known = online.arm_of.find(value); known != online.arm_of.end() && arm.count > 0) {
            const std::int64_t count = std::min(arm.count, remembered);
            const double kept = arm.count > 1 ? static_cast<double>(count - 1) / static_cast<double>(arm.count - 1) : 0;
            online.bandit.restore(known->second,
                                  {static_cast<std::uint64_t>(count), arm.log_mean, arm.log_squares * kept});
        }
    }
}

void save_arms(gputune_online& online) {
    std::unique_lock lock(online.mutex);
    const std::set<std::size_t> changed = std::exchange(online.unsaved, {});
    OnlineArms arms;
    for (const std::size_t index : changed) {
        // A failure may be transient, so the next run tries that value again.
        const ArmRecord& arm = online.bandit.arms()[index];
        arms[online.values[index]] =
            arm.retired ? OnlineArm{} : OnlineArm{static_cast<std::int64_t>(arm.count), arm.mean, arm.squares};
    }
    lock.unlock();
    try {
        if (!arms.empty() && !online.store.empty()) {
            save_online_arms(Store::open_to_write(online.store), online.name, online.device, arms);
        }
    } catch (const Error&) {
        lock.lock();
        online.unsaved.insert(changed.begin(), changed.end());
        throw;
    }
}

} // namespace

gputune_online* gputune_online_open(gputune_store* store, const char* name, const char* device, const int64_t* values,
                                    size_t count) {
    return guarded<gputune_online*>(nullptr, [&] {
        if (or_empty(name).empty() || values == nullptr || count == 0) {
            throw InputError("a bandit needs a name and at least one value");
        }
        std::unique_ptr<gputune_online> online(new gputune_online{name, {values, values + count}, {}, Bandit(count)});
        for (std::size_t arm = 0; arm < count; ++arm) {
            if (!online->arm_of.emplace(values[arm], arm).second) {
                throw InputError("the values of '{}' list {} twice", name, values[arm]);
            }
        }
        // If the store cannot be read, the bandit still works, without its saved state.
        return guarded(online.get(), [&] {
            gputune_online* made = online.release();
            if (store != nullptr && ending_of(store->path) != ".lock") {
                made->device = asked_device(or_empty(device)).name;
                made->store = store->path;
                restore_arms(*made);
            }
            return made;
        });
    });
}

int64_t gputune_online_next(gputune_online* online) {
    if (online == nullptr) {
        return 0;
    }
    const std::scoped_lock lock(online->mutex);
    return online->values[online->bandit.choose().value_or(0)];
}

int gputune_online_report(gputune_online* online, int64_t value, double time) {
    return guarded(-1, [&] {
        if (online == nullptr || !online->arm_of.contains(value)) {
            throw InputError("{} is not one of the bandit's values", value);
        }
        const std::size_t arm = online->arm_of.at(value);
        const std::scoped_lock lock(online->mutex);
        online->bandit.report(arm, time);
        online->unsaved.insert(arm);
        return 0;
    });
}

int64_t gputune_online_best(gputune_online* online) {
    if (online == nullptr) {
        return 0;
    }
    const std::scoped_lock lock(online->mutex);
    return online->values[online->bandit.best().value_or(0)];
}

int gputune_online_save(gputune_online* online) {
    return guarded(-1, [&] {
        if (online != nullptr) {
            save_arms(*online);
        }
        return 0;
    });
}

int gputune_online_close(gputune_online* online) {
    const std::unique_ptr<gputune_online> owned(online);
    return gputune_online_save(online);
}
