#pragma once

#include "tuner/search/encoder.hpp"
#include "tuner/search/linear_model.hpp"
#include "tuner/search/observations.hpp"

namespace gputune::searching {

/// What compiles so far reveal about a configuration that has not been compiled. Points are the encoder's.
class ResourceModel {
public:
    /// The closest history shows which configurations are dear, though not how dear they are here.
    ResourceModel(const Space& space, const Encoder& encoder, const std::vector<History>& histories,
                  std::size_t compilers);

    void add(std::span<const float> point, const Entry& entry);
    /// The logarithm of the time that a trial takes, but for a constant.
    [[nodiscard]] double cost(std::span<const float> point) const { return cost_.predict(point); }
    /// The logarithm of the registers that a thread wants over those that it can have; 0 when they fit.
    [[nodiscard]] float overflow(std::span<const float> point) const;

private:
    void add_cost(std::span<const float> point, double compile_ms, double launch_ms);

    const Encoder& encoder_;
    double compilers_;
    LinearModel cost_;
    LinearModel registers_;
};

} // namespace gputune::searching
