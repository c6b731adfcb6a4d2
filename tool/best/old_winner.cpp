#include "tool/best/old_winner.hpp"

#include "profiler/client/job_evaluator.hpp"

namespace gputune {

std::optional<std::string> objection_to(const Choice& choice, const Subject& subject, const std::string& device,
                                        double timeout_ms) {
    if (choice.match != Match::exact || !choice.origin.weakly_verified) {
        return std::nullopt;
    }
    const std::string winner = fmt::format("the best of {} ({}) was tuned by a version with weaker verification",
                                           subject.title(), to_string(choice.config));
    const std::unique_ptr<Station> station = open_station(device, timeout_ms);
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
    return fmt::format("{}, and now fails ({}): {}", winner, name_of(trial.status), trial.reason);
}

} // namespace gputune
