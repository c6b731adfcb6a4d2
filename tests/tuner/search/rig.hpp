#pragma once

#include "tuner/search/search.hpp"
#include "tuner/space/space.hpp"

#include <map>

namespace gputune {

/// Each parameter's values and each constraint are written as in a job.
Space space_from(const std::vector<std::pair<std::string, std::string>>& lists,
                 const std::vector<std::string>& constraints = {}, SpaceLimits limits = {});

/// 4,096 configurations of X, Y, Z and MODE.
Space bowl_space();
/// 1 ms at X=12, Y=4, Z=3, MODE=b, and at least 4% more anywhere else.
double bowl_time(const Config& config);
Config bowl_config(std::int64_t x, std::int64_t y, std::int64_t z, const std::string& mode);

/// The whole bowl as a Kernel Tuner cache file, with its rows shuffled by `order`.
std::string bowl_recording(const std::function<double(const Config&)>& time_of, unsigned order = 1,
                           const std::string& card = "Card");

std::int64_t setting_of(const Config& config, std::string_view name);

/// A made-up device on a simulated clock, which also keeps all that a search asked for and announced.
class Rig : public Evaluator {
public:
    explicit Rig(std::function<double(const Config&)> time_of) : time_of_(std::move(time_of)) {}

    SearchResult run(const Space& space, const SearchOptions& options = {}, const SearchProblem& problem = {});
    /// How many configurations had been tried when this one first led.
    [[nodiscard]] std::size_t tried_until_led_by(const Config& config) const;
    /// What a store would keep of the run.
    [[nodiscard]] std::vector<Trial> new_trials() const;

    [[nodiscard]] std::size_t capacity() const override { return workers; }
    void submit(Visit visit) override;
    Trial next() override;
    void cancel() override { pending_.clear(); }
    [[nodiscard]] double elapsed_ms() const override { return now_ms_; }

    std::size_t workers = 1;
    double compile_ms = 200;
    double noise = 0.002;              ///< Between visits, relative.
    std::vector<double> device_speeds; ///< What each device multiplies times by.
    std::mt19937 random;
    std::function<void(const Visit&, Trial&)> tamper;

    std::vector<Visit> visits;
    std::vector<std::pair<Trial, Progress>> heard;
    std::map<std::string, int> launches; ///< For each configuration that was compiled.
    std::size_t most_pending = 0;

private:
    std::function<double(const Config&)> time_of_;
    std::multimap<double, Trial> pending_;
    double now_ms_ = 0;
};

} // namespace gputune
