#include "tuner/schedule/split_run.hpp"

#include "profiler/base/statistics.hpp"
#include "profiler/client/slicing.hpp"
#include "tuner/schedule/split_data.hpp"
#include "tuner/schedule/task.hpp"

#include <algorithm>
#include <future>

namespace gputune {
namespace {

std::vector<Variant> variants_with_truth(const std::vector<SplitDevice>& devices) {
    std::vector<Variant> variants = {devices.front().variant};
    expect_unsliced_outputs(*devices.front().executor, variants.front());
    for (std::size_t device = 1; device < devices.size(); ++device) {
        variants.push_back(devices[device].variant);
        expect_same_outputs(variants.back(), variants.front());
    }
    return variants;
}

class SplitRun {
public:
    SplitRun(const std::vector<SplitDevice>& devices, const SplitOptions& options)
        : devices_(devices), options_(options),
          data_(variants_with_truth(devices), options.axis, options.verify_meanwhile),
          balancer_(devices.size(), data_.units()), alive_(devices.size(), true) {
        balancer_.start_from(options.shares);
    }

    SplitResult run() {
        for (std::size_t device = 0; device < devices_.size(); ++device) {
            hold(device);
        }
        std::vector<double> starting_ms = warm_up();
        for (std::int64_t number = 0; number < options_.iterations; ++number) {
            const bool verify =
                devices_.size() > 1 && (number % options_.verify_every == 0 || number + 1 == options_.iterations);
            for (std::size_t device = 0; verify && device < devices_.size(); ++device) {
                ask_device(device, TurnRequest{.only_poison = true});
            }
            Iteration iteration = iterate(number, options_.rebalance);
            finish_check();
            if (verify) {
                start_check(number);
            }
            if (!options_.verify_meanwhile || number + 1 == options_.iterations) {
                finish_check();
            }
            iteration.verified = verify || number == 0;
            options_.on_iteration(iteration);
            result_.iterations.push_back(std::move(iteration));
        }
        starting_ms.push_back(result_.iterations.front().time_ms);
        result_.starting_ms = median(starting_ms);
        result_.units = data_.units();
        result_.next_shares = balancer_.shares();
        result_.outputs = data_.outputs();
        return std::move(result_);
    }

private:
    void lose(std::size_t device, const std::string& reason) {
        const std::string& name = devices_[device].name;
        alive_[device] = false;
        balancer_.lose(device);
        result_.lost.push_back(name);
        if (!balancer_.any_left()) {
            throw NegativeAnswer("{} failed, and no device is left: {}", name, reason);
        }
        options_.on_note(fmt::format("{} failed, and the others take its share: {}", name, reason));
    }

    bool ask_device(std::size_t device, const Request& request) {
        if (!alive_[device]) {
            return false;
        }
        const auto answer = reply_or_reason(*devices_[device].executor, request);
        if (const auto* reason = std::get_if<std::string>(&answer)) {
            lose(device, *reason);
        }
        return alive_[device];
    }

    void hold(std::size_t device) {
        HoldRequest request = data_.hold(device);
        if (devices_.size() > 1) {
            if (const auto fault = make_sliced(*devices_[device].executor, request.sliced.emplace(request.variant))) {
                throw InputError("the job cannot be split: {}", fault->reason);
            }
        }
        ask_device(device, request);
    }

    /// Runs the portions at once, and returns those of the devices that failed. `device_ms` gets the others' times.
    std::vector<Portion> run_portions(const std::vector<Portion>& portions, const Stopwatch& clock,
                                      std::vector<double>& device_ms) {
        struct Ending {
            std::variant<Reply, std::string> answer;
            double at_ms;
        };
        std::map<std::size_t, std::future<Ending>> running;
        for (std::size_t device = 0; device < devices_.size(); ++device) {
            if (portions[device].count > 0) {
                running[device] =
                    std::async(std::launch::async, [&, device, turn = data_.turn(device, portions[device])] {
                        return Ending{reply_or_reason(*devices_[device].executor, turn), clock.elapsed_ms()};
                    });
            }
        }
        std::vector<Portion> undone;
        for (auto& [device, future] : running) {
            const Ending ending = future.get();
            if (const auto* reason = std::get_if<std::string>(&ending.answer)) {
                lose(device, *reason);
                undone.push_back(portions[device]);
                continue;
            }
            const auto& times = std::get<TurnTimes>(std::get<Reply>(ending.answer));
            data_.merge_from(device);
            device_ms[device] += times.total_ms();
            add_bars(device, times, elapsed_ms_ + ending.at_ms);
        }
        return undone;
    }

    void add_bars(std::size_t device, const TurnTimes& times, double end_ms) {
        double at_ms = end_ms - times.total_ms();
        for (const auto& [label, ms] :
             {std::pair("upload", times.upload_ms), {"kernel", times.kernel_ms}, {"download", times.download_ms}}) {
            result_.timeline.push_back({devices_[device].name, label, at_ms, at_ms + ms});
            at_ms += ms;
        }
    }

    /// Divides a failed device's portion among the remaining devices, in proportion to their shares.
    [[nodiscard]] std::vector<Portion> shared_out(Portion whole) const {
        Balancer heirs(devices_.size(), whole.count);
        heirs.start_from(balancer_.shares());
        std::vector<Portion> portions = heirs.portions();
        for (Portion& portion : portions) {
            portion.first += whole.first;
        }
        return portions;
    }

    /// Warms up, since a cold first iteration would mislead the balancer and inflate its gain. Returns the warm times.
    std::vector<double> warm_up() {
        constexpr int most = 5;
        constexpr double enough_ms = 200;
        std::vector<double> times;
        const bool balancing = options_.rebalance && options_.iterations > 1 && devices_.size() > 1;
        for (int round = 0; balancing && round < most && elapsed_ms_ < enough_ms; ++round) {
            const double ms = iterate(0, false).time_ms;
            if (round > 0) {
                times.push_back(ms);
            }
        }
        result_.timeline.clear();
        elapsed_ms_ = 0;
        return times;
    }

    Iteration iterate(std::int64_t number, bool rebalance) {
        const Stopwatch clock;
        Iteration iteration{.shares = balancer_.shares(), .device_ms = std::vector<double>(devices_.size())};
        data_.begin_iteration(number);
        std::vector<Portion> undone = run_portions(std::vector(balancer_.portions()), clock, iteration.device_ms);
        const bool undisturbed = undone.empty();
        for (std::size_t next = 0; next < undone.size(); ++next) {
            std::ranges::copy(run_portions(shared_out(undone[next]), clock, iteration.device_ms),
                              std::back_inserter(undone));
        }
        if (undisturbed && rebalance && devices_.size() > 1) {
            const Stopwatch balancing;
            balancer_.report(iteration.device_ms);
            iteration.balancing_ms = balancing.elapsed_ms();
        }
        iteration.time_ms = clock.elapsed_ms();
        elapsed_ms_ += iteration.time_ms;
        return iteration;
    }

    void start_check(std::int64_t number) {
        // Each iteration is verified against its own inputs, so that accumulated rounding cannot cause a failure.
        for (bool done = !data_.has_feeds() || number == 0; !done;) {
            const std::vector<double> shares = balancer_.shares();
            const auto fastest = static_cast<std::size_t>(std::ranges::max_element(shares) - shares.begin());
            done = ask_device(fastest, TurnRequest{.only_poison = true}) && ask_device(fastest, data_.unsliced_turn());
        }
        checked_ = number;
        mismatch_ = std::async(std::launch::async, [this, results = data_.results_to_check()] {
            return find_unsliced_mismatch(results, [this] {
                return rounding_ ? rounding_
                                 : rounding_ = measure_unsliced_rounding(*devices_[0].executor, data_.variant(0));
            });
        });
    }

    void finish_check() {
        if (const auto mismatch = mismatch_.valid() ? mismatch_.get() : std::nullopt) {
            throw NegativeAnswer("iteration {} is wrong when it is split: {}; {}, and that sums have `merge`",
                                 checked_ + 1, *mismatch, slicing_hint);
        }
    }

    const std::vector<SplitDevice>& devices_;
    const SplitOptions& options_;
    SplitData data_;
    Balancer balancer_;
    std::vector<bool> alive_;
    double elapsed_ms_ = 0;
    SplitResult result_;
    std::int64_t checked_ = 0; ///< The iteration that `mismatch_` is about.
    std::optional<Roundings> rounding_;
    std::future<std::optional<std::string>> mismatch_;
};

} // namespace

SplitResult run_split(const std::vector<SplitDevice>& devices, const SplitOptions& options) {
    return SplitRun(devices, options).run();
}

} // namespace gputune
