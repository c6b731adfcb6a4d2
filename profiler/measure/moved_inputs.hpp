#pragma once

#include "profiler/measure/staged.hpp"

namespace gputune {

/// How to perturb each input. A number moves by whole ULPs and stays between the same powers of two, so the change is
/// exact and a bound such as "below 1" still holds.
struct Perturbation {
    enum class Kind : std::uint8_t {
        none,
        random,    ///< By a share of `step` from -1 to 1.
        upward,    ///< By `step`, towards plus infinity.
        multiple,  ///< By `times` times `step`, in a random direction that does not depend on `times`.
        truncated, ///< Floats lose the bits that TF32 lacks.
        halved,
    };

    Kind kind = Kind::none;
    double step = 0;        ///< For float and double, as a share of the power of two below the number.
    double narrow_step = 0; ///< The same for 16-bit types, in units of the square root of their epsilon.
    int times = 0;
    std::uint64_t seed = 0;
    std::uint64_t one_in = 1; ///< Only this share of the inputs moves. A power of two.
};

/// The floating-point buffers of a staged variant that have a fill. Those that hold only whole numbers are left out,
/// since they are exact, and may be indices or counts.
class PerturbableInputs {
public:
    explicit PerturbableInputs(Staged& staged);

    [[nodiscard]] bool empty() const { return inputs_.empty(); }
    /// Whether some input has only a few different values, as from a constant fill.
    [[nodiscard]] bool repeat() const { return repeat_; }
    /// The largest step of any input, in the units of `Perturbation::step`.
    [[nodiscard]] double largest_step(const Perturbation& movement) const;
    /// Uploads the perturbed inputs to the device.
    void upload(const Perturbation& movement) const;
    /// Reads elements [begin, begin + count) of the perturbed contents of one of Staged::outputs.
    void read(std::size_t output, const Perturbation& movement, std::size_t begin, std::size_t count,
              std::byte* to) const;
    [[nodiscard]] bool moves(std::size_t output) const { return inputs_.contains(output); }

private:
    struct Input {
        Scalar type;
        std::shared_ptr<const std::byte> data;
        std::uint64_t limit; ///< The bits of the largest magnitude that a number may be moved to.
    };

    Staged& staged_;
    std::map<std::size_t, Input> inputs_;
    bool repeat_ = false;
};

} // namespace gputune
