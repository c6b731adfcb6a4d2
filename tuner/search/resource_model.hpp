#pragma once

#include "tuner/search/encoder.hpp"
#include "tuner/search/linear_model.hpp"
#include "tuner/search/observations.hpp"

namespace gputune::searching {

/// Predicts a configuration's cost and register use from the compiles so far. Points come from the Encoder.
class ResourceModel {
public:
    /// The closest history shows which configurations are expensive, though not their absolute cost here.
    ResourceModel(const Space& space, const Encoder& encoder, const std::vector<History>& histories,
                  std::size_t compilers);

    void add(std::span<const float> point, const Entry& entry);
    /// The logarithm of a trial's time, up to a constant.
    [[nodiscard]] double cost(std::span<const float> point) const { return cost_.predict(point); }
    /// The log ratio of the registers that a thread needs to its limit; 0 when they fit.
    [[nodiscard]] float overflow(std::span<const float> point) const;

private:
    void add_cost(std::span<const float> point, double compile_ms, double launch_ms);

    const Encoder& encoder_;
    double compilers_;
    LinearModel cost_;
    LinearModel registers_;
};

} // namespace gputune::searching
