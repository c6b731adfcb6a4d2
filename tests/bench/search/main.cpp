// Runs many searches in one process, for tests/bench/search_experiments.py.
//
//   bench_search laps FOLDER         reads a variation from each line of input, such as "seeds=50 cost_weight=0", and
//                                    prints a line for each run: space, kernel, seconds, reached, tried, won, total
//   bench_search step DIGITS TRIALS  the cost of a choice

#include "profiler/base/error.hpp"
#include "tests/bench/search/course.hpp"
#include "tests/bench/search/step_cost.hpp"

#include <algorithm>
#include <iostream>
#include <map>
#include <sstream>

using namespace gputune;

namespace {

struct Variation {
    SearchSettings settings;
    double seeds = 21;
    double first_seed = 1;
    double trials = 400; ///< 0 for no limit.
    double workers = 1;
    double strategy = 0;
    double to_the_end = 0;
    double history = 0; ///< 1 for a run on another GPU, and -1 for that run with its order of merit reversed.
};

Variation parse_variation(const std::string& line) {
    Variation variation;
    SearchSettings& settings = variation.settings;
    const std::map<std::string, double*> fields = {
        {"seeds", &variation.seeds},
        {"first_seed", &variation.first_seed},
        {"trials", &variation.trials},
        {"workers", &variation.workers},
        {"strategy", &variation.strategy},
        {"to_the_end", &variation.to_the_end},
        {"history", &variation.history},
        {"exploration", &settings.exploration},
        {"pool_exploration", &settings.pool_exploration},
        {"opening", &settings.opening},
        {"opening_deviation", &settings.opening_deviation},
        {"stall", &settings.stall},
        {"cost_weight", &settings.cost_weight},
        {"flatness", &settings.flatness},
        {"value_weight", &settings.value_weight},
        {"derived_weight", &settings.derived_weight},
        {"differs_weight", &settings.differs_weight},
        {"weight_spread", &settings.weight_spread},
        {"trend_variance", &settings.trend_variance},
        {"curve_variance", &settings.curve_variance},
        {"noise", &settings.noise},
        {"power_of_two_bonus", &settings.power_of_two_bonus},
        {"doubling_bonus", &settings.doubling_bonus},
        {"block_size_bonus", &settings.block_size_bonus},
        {"history_trust", &settings.history_trust},
        {"history_doubt", &settings.history_doubt},
        {"history_span", &settings.history_span},
        {"probe_share", &settings.probe_share},
        {"confirm_share", &settings.confirm_share},
        {"patience", &settings.patience},
    };
    std::istringstream words(line);
    for (std::string word; words >> word;) {
        const std::string name = word.substr(0, word.find('='));
        if (!fields.contains(name) || name == word) {
            throw InputError("'{}' is not NAME=VALUE with a known name", word);
        }
        *fields.at(name) = std::stod(word.substr(name.size() + 1));
    }
    return variation;
}

/// 150-trial runs of the same kernel on the other GPUs. A few are made for each, and shared among the seeds.
class Histories {
public:
    explicit Histories(const std::vector<Course>& courses) : courses_(courses) {}

    /// Empty when the kernel was recorded on one GPU only.
    History for_run(const Course& course, std::uint64_t seed, bool reversed) {
        std::vector<const Course*> others;
        for (const Course& other : courses_) {
            if (&other != &course && other.recording.kernel == course.recording.kernel) {
                others.push_back(&other);
            }
        }
        if (others.empty()) {
            return {};
        }
        const Course* source = others[seed % others.size()];
        const std::uint64_t source_seed = 1'000'000 + seed / others.size() % 10;
        History& made = made_[{source, source_seed}];
        if (made.empty()) {
            made = run_lap(*source, {.options = {.trials = 150, .seed = source_seed}, .stop_on_target = false}).trials;
        }
        History history = made;
        for (Trial& trial : history) {
            trial.score = reversed && trial.status == Status::ok ? 1 / trial.score : trial.score;
        }
        return history;
    }

private:
    const std::vector<Course>& courses_;
    std::map<std::pair<const Course*, std::uint64_t>, History> made_;
};

void run_variation(const Variation& variation, const Course& course, Histories& histories) {
    for (int run = 0; run < variation.seeds; ++run) {
        Conditions conditions{.settings = variation.settings,
                              .options = {.strategy = static_cast<Strategy>(variation.strategy),
                                          .seed = static_cast<std::uint64_t>(variation.first_seed + run)},
                              .workers = static_cast<std::size_t>(variation.workers),
                              .stop_on_target = variation.to_the_end == 0};
        if (variation.trials > 0) {
            conditions.options.trials = static_cast<std::size_t>(variation.trials);
        }
        if (variation.history != 0) {
            conditions.problem.histories = {histories.for_run(course, conditions.options.seed, variation.history < 0)};
        }
        const Lap lap = run_lap(course, conditions);
        fmt::print("{}\t{}\t{}\t{:d}\t{}\t{:d}\t{}\n", course.name, course.recording.kernel, lap.seconds, lap.reached,
                   lap.tried, lap.winner_on_target, lap.total_seconds);
    }
}

void run_laps(const fs::path& folder) {
    std::vector<fs::path> paths;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
        if (entry.path().string().ends_with(".json.gz")) {
            paths.push_back(entry.path());
        }
    }
    if (paths.empty()) {
        throw InputError("{} holds no *.json.gz", folder.string());
    }
    std::ranges::sort(paths);
    const std::vector<Course> courses(paths.begin(), paths.end());
    Histories histories(courses);
    for (std::string line; std::getline(std::cin, line);) {
        for (const Course& course : courses) {
            run_variation(parse_variation(line), course, histories);
        }
        fmt::print("\n");
    }
}

} // namespace

int main(int count, char** words) {
    const std::vector<std::string> arguments(words + 1, words + count);
    try {
        if (arguments.size() == 2 && arguments[0] == "laps") {
            run_laps(arguments[1]);
        } else if (arguments.size() == 3 && arguments[0] == "step") {
            print_step_cost(std::stoi(arguments[1]), std::stoul(arguments[2]));
        } else {
            throw InputError("usage: bench_search laps FOLDER, or bench_search step DIGITS TRIALS");
        }
    } catch (const std::exception& error) {
        fmt::print(stderr, "{}\n", error.what());
        return 2;
    }
    return 0;
}
