#pragma once

#include <random>
#include <unordered_map>

namespace gputune {

/// The numbers below `count` in random order. A Fisher-Yates shuffle that stores only its swaps, so that the first few
/// of millions cost next to nothing.
class Permutation {
public:
    explicit Permutation(std::size_t count) : count_(count) {}

    [[nodiscard]] bool ended() const { return drawn_ == count_; }

    std::size_t next(std::mt19937_64& random) {
        const std::size_t place = drawn_ + random() % (count_ - drawn_);
        const std::size_t picked = at(place);
        moved_[place] = at(drawn_);
        moved_.erase(drawn_++);
        return picked;
    }

private:
    [[nodiscard]] std::size_t at(std::size_t place) const {
        const auto found = moved_.find(place);
        return found == moved_.end() ? place : found->second;
    }

    std::size_t count_;
    std::size_t drawn_ = 0;
    std::unordered_map<std::size_t, std::size_t> moved_;
};

} // namespace gputune
