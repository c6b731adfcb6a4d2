#include "tuner/search/search.hpp"

#include "profiler/base/error.hpp"
#include "tuner/search/exploration.hpp"
#include "tuner/search/race.hpp"

namespace gputune {

SearchResult search(const Space& space, Evaluator& evaluator, const SearchProblem& problem,
                    const SearchOptions& options, const TrialListener& listener, const SearchSettings& settings) {
    if (options.trials == 0U || !(options.budget_ms.value_or(1) > 0)) {
        throw InputError("a search needs at least one trial and a budget above zero");
    }
    space.require_not_empty();
    searching::Session session(space, evaluator, problem, options, listener);
    searching::Exploration exploration(session, space, problem, options, settings);
    const StopReason stop = exploration.run();
    SearchResult result = searching::race(session);
    result.stop =
        result.best || stop == StopReason::budget || stop == StopReason::trials ? stop : StopReason::nothing_works;
    result.device_bias = session.observations().device_bias();
    result.tried = session.observations().ended().size();
    result.elapsed_ms = session.elapsed_ms();
    result.choosing_ms = exploration.choosing_ms();
    return result;
}

SearchResult search(const Space& space, Evaluator& evaluator, const SearchProblem& problem,
                    const SearchOptions& options, const TrialListener& listener) {
    return search(space, evaluator, problem, options, listener, {});
}

} // namespace gputune
