#pragma once

// Divides a loop's work between devices by their measured speed. It needs only the standard library, because
// libgputune puts it in users' programs.

#include "tuner/balance/best_split.hpp"

#include <cstdint>
#include <span>
#include <vector>

namespace gputune {

/// Units [first, first + count) of the work.
struct Portion {
    std::int64_t first = 0;
    std::int64_t count = 0;
};

/// After Acosta, Blanco and Almeida (ISPA 2012): each device's next share follows its units per second in the last
/// iteration, which also evens out work whose units differ in cost. Where that makes iterations slower, it goes back to
/// the quickest split. Not thread-safe.
class Balancer {
public:
    /// Starts from an even split. There must be at least one device and one unit.
    Balancer(std::size_t devices, std::int64_t units);

    /// Starts from an earlier run's shares instead. A device with none is tried again after a while.
    void start_from(std::span<const double> shares);
    /// The portions are contiguous and in device order. A device that is lost or not worth using has an empty one.
    [[nodiscard]] const std::vector<Portion>& portions() const { return portions_; }
    [[nodiscard]] std::vector<double> shares() const;

    /// Reports each device's time for its portion, all in the same unit. Times of empty portions are ignored. A time
    /// that is not positive and finite marks the device as lost.
    void report(std::span<const double> times);
    /// The device never gets work again.
    void lose(std::size_t device);
    [[nodiscard]] bool any_left() const;

private:
    struct Member {
        bool lost = false;
        double weight = 1;    ///< 0 while the device is dropped.
        double last_step = 0; ///< The last change in its share.
        double last_count = 0;
        double last_time = 0;
        int strikes = 0;       ///< Iterations in a row in which the others would have been quicker without it.
        std::int64_t rest = 0; ///< Iterations until it is tried again.
        std::int64_t next_rest = 8;
    };

    void go_back_to(const std::vector<double>& shares);
    bool drop_straggler(std::span<const double> times, const std::vector<double>& speeds);
    void move_towards(const std::vector<double>& speeds);
    void send_to_rest(Member& member);
    void wake_rested();
    void divide();

    std::int64_t units_;
    std::vector<Member> members_;
    std::vector<Portion> portions_;
    BestSplit best_;
    double gain_ = 1;
    bool settled_ = false;
};

/// The share of the slowest device's time for which the fastest is idle: 0 to 1. Times of 0 are ignored.
double imbalance_of(std::span<const double> times);

} // namespace gputune
