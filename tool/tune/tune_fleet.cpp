#include "tool/tune/tune_fleet.hpp"

#include "profiler/base/text.hpp"
#include "tool/output/terminal.hpp"
#include "tuner/cluster/device_choice.hpp"

#include <future>
#include <set>

namespace gputune {
namespace {

Crew crew_of(const cluster::Fleet::Team& team, const cluster::Fleet& fleet) {
    Crew crew;
    for (const cluster::Fleet::Unit& unit : team) {
        crew.names.push_back(unit.name);
    }
    if (fleet.teams.size() > 1) {
        crew.tag = team.front().name + (team.size() > 1 ? fmt::format(" and {} more", team.size() - 1) : "");
    }
    return crew;
}

} // namespace

cluster::Fleet open_fleet(cluster::Coordinator* coordinator, const CommonOptions& options) {
    cluster::Fleet fleet = coordinator != nullptr ? cluster::muster_fleet(*coordinator, same_setup, say)
                                                  : cluster::open_local_fleet(cluster::device_specs(options.device),
                                                                              options.timeout_ms(), same_setup);
    std::set<std::string> said;
    for (const cluster::Fleet::Team& team : fleet.teams) {
        const DeviceInfo& device = team.front().station->info();
        for (const std::string& note : device.notes) {
            if (said.insert(note).second) {
                say(note);
            }
        }
        say(device_headline(device, !options.device.empty() && options.device != "all"));
        if (coordinator != nullptr || team.size() > 1) {
            say(fmt::format("  {}: {}", count_of(team.size(), "such device"), join(crew_of(team, fleet).names, ", ")));
        }
    }
    if (fleet.teams.size() > 1) {
        say("These differ in hardware, driver, compiler or timer, so each kind gets a search and a winner of its own.");
    }
    return fleet;
}

FleetTuning tune_on_fleet(const Job& job, const cluster::Fleet& fleet,
                          const std::function<TuneSession()>& make_session) {
    std::vector<std::future<JobTuning>> searches;
    for (const cluster::Fleet::Team& team : fleet.teams) {
        TuneSession session = make_session();
        session.crew = crew_of(team, fleet);
        std::vector<Station*> stations;
        for (const cluster::Fleet::Unit& unit : team) {
            stations.push_back(unit.station.get());
        }
        searches.push_back(std::async(fleet.teams.size() > 1 ? std::launch::async : std::launch::deferred, tune_job,
                                      std::cref(job), std::move(stations), std::move(session)));
    }
    FleetTuning tuned;
    for (std::future<JobTuning>& search : searches) {
        try {
            tuned.kinds.push_back(search.get());
        } catch (const std::exception& error) {
            if (!tuned.failure) {
                tuned.failure = std::current_exception();
            } else {
                say(error.what());
            }
        }
    }
    return tuned;
}

Tuning tune_recording_on(cluster::Coordinator* coordinator, const fs::path& path, TuneSession session) {
    if (coordinator == nullptr) {
        return tune_recording(path, session);
    }
    const std::vector<cluster::Coordinator::Member> members = coordinator->muster();
    for (const cluster::Coordinator::Member& member : members) {
        session.crew.names.push_back(member.name);
    }
    return tune_recording(
        path, session, [&](std::size_t worker, const RecordedRow& row, std::size_t launched, const Sampling& sampling) {
            return coordinator->ask_any(members.at(worker).rank, {row, launched, sampling});
        });
}

std::vector<Share> shares_of(const Tuning& tuning) {
    if (tuning.crew.names.size() < 2) {
        return {};
    }
    std::vector<Share> shares;
    shares.reserve(tuning.crew.names.size());
    const auto& bias = tuning.result.device_bias;
    for (const std::string& name : tuning.crew.names) {
        shares.push_back({name, 0, shares.size() < bias.size() ? bias[shares.size()] : std::nullopt});
    }
    for (const Tuning::Entry& entry : tuning.entries) {
        // A twin carries the number of the device that timed its original, perhaps in another run.
        if (!entry.trial.reused) {
            ++shares.at(entry.trial.device).visits;
        }
    }
    return shares;
}

std::string shares_text(const Tuning& tuning) {
    const std::vector<Share> shares = shares_of(tuning);
    if (shares.empty()) {
        return "";
    }
    const bool simulated = tuning.context.device.kind == DeviceKind::replay;
    Table table({"worker", ">visits", simulated ? "" : ">bias"});
    for (const Share& share : shares) {
        table.add({share.name, std::to_string(share.visits),
                   share.bias && !simulated ? fmt::format("{:+.1f}%", 100 * (*share.bias - 1)) : ""});
    }
    return fmt::format("\n{}{}", table.text("  "), simulated ? "The time taken is on a simulated clock.\n" : "");
}

} // namespace gputune
