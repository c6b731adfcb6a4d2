#include "tuner/schedule/dispatcher.hpp"

#include "profiler/base/statistics.hpp"

#include <algorithm>
#include <cmath>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

namespace gputune {
namespace {

class Dispatcher {
public:
    Dispatcher(const PlacementProblem& problem, const Placement& plan, bool adapt, const RunTask& run_task)
        : problem_(problem), adapt_(adapt), run_task_(run_task), lanes_(problem.free_ms.size()),
          ran_on_(problem.groups.size()), samples_(problem.groups.size() * lanes_.size()), left_(plan.tasks.size()) {
        std::ranges::transform(problem.groups, std::back_inserter(unfinished_), &TaskGroup::count);
        follow(plan, 0);
    }

    Dispatched run() {
        {
            std::vector<std::jthread> threads;
            threads.reserve(lanes_.size());
            for (std::size_t device = 0; device < lanes_.size(); ++device) {
                threads.emplace_back([this, device] { work(device); });
            }
        }
        if (error_) {
            std::rethrow_exception(error_);
        }
        return std::move(result_);
    }

private:
    struct Lane {
        std::deque<std::size_t> queue; ///< Positions in the plan.
        std::optional<PlacedTask> running;
    };

    void follow(Placement plan, double now_ms) {
        plan_ = std::move(plan.tasks);
        planned_end_ms_ = now_ms + plan.end_ms;
        drift_ms_ = 0;
        for (Lane& lane : lanes_) {
            lane.queue.clear();
        }
        for (std::size_t position = 0; position < plan_.size(); ++position) {
            lanes_[plan_[position].device].queue.push_back(position);
        }
    }

    [[nodiscard]] bool over() const { return left_ == 0 || !result_.complete || error_; }

    [[nodiscard]] bool is_ready(std::size_t position) const {
        return std::ranges::all_of(problem_.groups[plan_[position].group].after,
                                   [&](std::size_t earlier) { return unfinished_[earlier] == 0; });
    }

    /// Work stealing: between plans, an idle device takes another's last task if it would finish it sooner.
    void take_from_others(std::size_t device) {
        for (std::size_t other = 0; other < lanes_.size() && lanes_[device].queue.empty(); ++other) {
            std::deque<std::size_t>& queue = lanes_[other].queue;
            if (queue.empty() || !is_ready(queue.back())) {
                continue;
            }
            double margin_ms = problem_.groups[plan_[queue.back()].group].cost_ms[device];
            for (auto next = queue.begin(); next != queue.end() && margin_ms >= 0 && std::isfinite(margin_ms); ++next) {
                margin_ms -= problem_.groups[plan_[*next].group].cost_ms[other];
            }
            if (margin_ms < 0) {
                plan_[queue.back()].device = device;
                lanes_[device].queue.push_back(queue.back());
                queue.pop_back();
            }
        }
    }

    bool can_start(std::size_t device) {
        if (adapt_) {
            take_from_others(device);
        }
        return !lanes_[device].queue.empty() && is_ready(lanes_[device].queue.front());
    }

    void work(std::size_t device) {
        Lane& lane = lanes_[device];
        std::unique_lock lock(mutex_);
        while (changed_.wait(lock, [&] { return over() || can_start(device); }), !over()) {
            const PlacedTask task{plan_[lane.queue.front()].group, device, clock_.elapsed_ms()};
            lane.queue.pop_front();
            lane.running = task;
            --problem_.groups[task.group].count;
            lock.unlock();
            std::variant<SizedTime, std::string> outcome;
            try {
                outcome = run_task_(task.group, device, ran_on_);
            } catch (...) {
                lock.lock();
                error_ = std::current_exception();
                break;
            }
            lock.lock();
            lane.running.reset();
            std::visit([&](const auto& ending) { end(task, ending); }, outcome);
            changed_.notify_all();
        }
        changed_.notify_all();
    }

    void end(const PlacedTask& task, const SizedTime& time) {
        result_.tasks.push_back({task.group, task.device, task.start_ms, time});
        result_.end_ms = clock_.elapsed_ms();
        ran_on_[task.group] = task.device;
        --unfinished_[task.group];
        --left_;

        TaskGroup& group = problem_.groups[task.group];
        double& cost_ms = group.cost_ms[task.device];
        // The prediction counts as one sample, and old samples fade, since a device's load may change.
        constexpr double longest_memory = 8;
        double& samples = samples_[task.group * lanes_.size() + task.device];
        samples = std::min(samples + 1, longest_memory);
        drift_ms_ += std::fabs(time.total_ms() - cost_ms);
        cost_ms += (time.total_ms() - cost_ms) / (samples + 1);

        constexpr double tolerated_drift = 0.05;
        constexpr double planning_share = 0.03;
        if (adapt_ && drift_ms_ > tolerated_drift * (planned_end_ms_ - result_.end_ms) &&
            planning_ms_ <= planning_share * result_.end_ms) {
            replan();
        }
    }

    void end(const PlacedTask& task, const std::string& reason) {
        result_.lost.push_back({task.device, task.group, reason});
        ++problem_.groups[task.group].count;
        for (TaskGroup& group : problem_.groups) {
            group.cost_ms[task.device] = INFINITY;
            result_.complete = result_.complete && (group.count == 0 || std::isfinite(std::ranges::min(group.cost_ms)));
        }
        if (result_.complete) {
            replan();
        }
    }

    void replan() {
        const double now_ms = clock_.elapsed_ms();
        PlacementProblem rest = problem_;
        std::vector<std::size_t> waiting;
        std::vector<double> running_ms(rest.groups.size());
        for (std::size_t device = 0; device < lanes_.size(); ++device) {
            waiting.insert(waiting.end(), lanes_[device].queue.begin(), lanes_[device].queue.end());
            if (const std::optional<PlacedTask>& task = lanes_[device].running) {
                // Assume that an overdue task needs another quarter of its time so far.
                const double so_far_ms = now_ms - task->start_ms;
                const double cost_ms = rest.groups[task->group].cost_ms[device];
                rest.free_ms[device] = so_far_ms < cost_ms ? cost_ms - so_far_ms : so_far_ms / 4;
                running_ms[task->group] = std::max(running_ms[task->group], rest.free_ms[device]);
            }
        }
        for (TaskGroup& group : rest.groups) {
            for (const std::size_t earlier : group.after) {
                group.ready_ms = std::max(group.ready_ms, running_ms[earlier]);
            }
            if (group.count == 0) {
                std::ranges::fill(group.cost_ms, 0);
            }
        }
        std::ranges::sort(waiting);
        std::vector<PlacedTask> earlier;
        std::ranges::transform(waiting, std::back_inserter(earlier),
                               [&](std::size_t position) { return plan_[position]; });
        if (!earlier.empty() || !result_.lost.empty()) {
            constexpr double longest_search_ms = 20;
            follow(place_tasks(rest, std::min((planned_end_ms_ - now_ms) / 200, longest_search_ms), earlier), now_ms);
            ++result_.replans;
        }
        planning_ms_ += clock_.elapsed_ms() - now_ms;
    }

    PlacementProblem problem_; ///< Its counts are of the copies that have yet to start.
    bool adapt_;
    const RunTask& run_task_;
    std::vector<Lane> lanes_;
    std::vector<std::size_t> ran_on_;
    std::vector<double> samples_;
    std::vector<std::size_t> unfinished_;
    std::size_t left_;

    std::vector<PlacedTask> plan_;
    double planned_end_ms_ = 0;
    double drift_ms_ = 0;
    double planning_ms_ = 0;

    std::mutex mutex_;
    std::condition_variable changed_;
    std::exception_ptr error_;
    Stopwatch clock_;
    Dispatched result_;
};

} // namespace

Dispatched dispatch(const PlacementProblem& problem, const Placement& plan, bool adapt, const RunTask& run_task) {
    return Dispatcher(problem, plan, adapt, run_task).run();
}

} // namespace gputune
