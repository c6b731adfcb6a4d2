#include "tuner/cluster/fleet.hpp"

#include "profiler/client/compile_cache.hpp"

#include <algorithm>
#include <future>
#include <set>

namespace gputune::cluster {
namespace {

class RemoteStation : public Station {
public:
    RemoteStation(Coordinator& coordinator, Coordinator::Member member)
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
        // A failure may be a compiler that was killed, and must not outlive its cause.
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

/// The programs that a team is compiling at this moment.
struct Claims {
    std::mutex mutex;
    std::condition_variable_any released;
    std::set<Hash> held;
};

/// Waits for a team-mate that is compiling the same program, and then finds it in the cache.
class TeamStation : public Station {
public:
    TeamStation(std::unique_ptr<Station> station, std::shared_ptr<Claims> claims)
        : station_(std::move(station)), claims_(std::move(claims)) {}

    [[nodiscard]] const DeviceInfo& info() const override { return station_->info(); }
    [[nodiscard]] std::size_t compilers() const override { return station_->compilers(); }
    Reply run(const Request& request, const std::stop_token& stop) override { return station_->run(request, stop); }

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
        return station_->compile(request, stop);
    }

private:
    std::unique_ptr<Station> station_;
    std::shared_ptr<Claims> claims_;
};

class FirstWorking : public Station {
public:
    explicit FirstWorking(std::vector<Station*> stations) : stations_(std::move(stations)) {}

    [[nodiscard]] const DeviceInfo& info() const override { return stations_.front()->info(); }
    [[nodiscard]] std::size_t compilers() const override { return stations_.front()->compilers(); }
    CompileResult compile(const CompileRequest& request, const std::stop_token& stop) override {
        return in_turn([&](Station& station) { return station.compile(request, stop); });
    }
    Reply run(const Request& request, const std::stop_token& stop) override {
        return in_turn([&](Station& station) { return station.run(request, stop); });
    }

private:
    /// One that is lost says so at once, so there is nothing to remember.
    template <class Call>
    std::invoke_result_t<Call, Station&> in_turn(const Call& call) {
        for (std::size_t index = 0;; ++index) {
            try {
                return call(*stations_[index]);
            } catch (const StationLost&) {
                if (index + 1 == stations_.size()) {
                    throw;
                }
            }
        }
    }

    std::vector<Station*> stations_;
};

Fleet form_teams(std::vector<Fleet::Unit> units, const Likeness& alike) {
    Fleet fleet;
    for (Fleet::Unit& unit : units) {
        const auto team = std::ranges::find_if(fleet.teams, [&](const Fleet::Team& other) {
            return alike(other.front().station->info(), unit.station->info());
        });
        (team == fleet.teams.end() ? fleet.teams.emplace_back() : *team).push_back(std::move(unit));
    }
    for (Fleet::Team& team : fleet.teams) {
        const auto claims = team.size() > 1 ? std::make_shared<Claims>() : nullptr;
        for (std::size_t index = 0; claims && index < team.size(); ++index) {
            team[index].station = std::make_unique<TeamStation>(std::move(team[index].station), claims);
        }
    }
    return fleet;
}

} // namespace

Fleet open_local_fleet(const std::vector<std::string>& specs, double launch_timeout_ms, const Likeness& alike) {
    std::vector<std::future<std::unique_ptr<Station>>> opening;
    opening.reserve(specs.size());
    for (const std::string& spec : specs) {
        opening.push_back(std::async(std::launch::async, open_station, spec, launch_timeout_ms, specs.size()));
    }
    std::vector<Fleet::Unit> units;
    units.reserve(specs.size());
    for (std::size_t index = 0; index < specs.size(); ++index) {
        units.push_back({specs[index], opening[index].get()});
    }
    return form_teams(std::move(units), alike);
}

Fleet muster_fleet(Coordinator& coordinator, const Likeness& alike, const Notify& notify) {
    std::vector<Fleet::Unit> units;
    std::map<std::string, std::string> users;
    for (const Coordinator::Member& member : coordinator.muster()) {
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
        units.push_back({member.name, std::make_unique<RemoteStation>(coordinator, member)});
    }
    return form_teams(std::move(units), alike);
}

std::unique_ptr<Station> first_working(std::vector<Station*> stations) {
    return std::make_unique<FirstWorking>(std::move(stations));
}

} // namespace gputune::cluster
