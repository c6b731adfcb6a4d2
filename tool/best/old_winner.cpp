#include "tool/best/old_winner.hpp"

#include "profiler/client/job_evaluator.hpp"
#include "tool/output/terminal.hpp"

namespace gputune {
namespace {

/// As a search that was not finished, so that libgputune and reports withdraw the winner too.
void record_failure(const Trial& trial, const Subject& subject, const fs::path& store) {
    RunSpec spec{.strategy = "verify", .parameters = subject.space.parameters(), .space = subject.space.count()};
    std::ranges::copy(subject.resolver.source_files(), std::back_inserter(spec.files));
    try {
        Run(Store::open_to_write(store), subject.context, spec).add(trial, 0);
    } catch (const SystemError& error) {
        // `best` needs no right to write, and the failure is the answer either way.
        say(error.what());
    }
}

} // namespace

std::optional<std::string> objection_to(const Choice& choice, const Subject& subject, const std::string& device,
                                        const CommonOptions& options) {
    if (choice.match != Match::exact || !choice.origin.weakly_verified) {
        return std::nullopt;
    }
    const std::string winner = fmt::format("the best of {} ({}) was tuned by a version with weaker verification",
                                           subject.title(), to_string(choice.config));
    const std::unique_ptr<Station> station = open_station(device, options.timeout_ms());
    if (station->info().name != subject.context.device.name) {
        return winner + ", on a device that is not here";
    }
    Examiner examiner(subject.resolver, subject.defaults());
    JobEvaluator evaluator(examiner, {station.get()});
    evaluator.submit({.config = choice.config, .sampling = {.max_samples = 1}, .verify_again = true});
    const Trial trial = evaluator.next();
    if (trial.status == Status::ok) {
        return std::nullopt;
    }
    record_failure(trial, subject, options.store_path());
    return fmt::format("{}, and now fails ({}): {}", winner, name_of(trial.status), trial.reason);
}

} // namespace gputune
