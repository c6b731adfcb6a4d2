#pragma once

#include "profiler/measure/watch.hpp"
#include "profiler/measure/workspace.hpp"

namespace gputune {

/// A buffer or a variable on the device.
struct Output {
    const Buffer& buffer;
    Memory memory;
    std::shared_ptr<Allocation> initial; ///< An untouched copy of what it holds before a launch; null if poisoned.
};

/// A compiled variant with its code and buffers on the device. The variant must outlive it.
class Staged {
public:
    /// Variants share the memory of buffers with the same name and size, unless they have different `owner`s.
    Staged(Workspace& workspace, const Variant& variant, const std::string& owner = "");

    [[nodiscard]] const Variant& variant() const { return variant_; }
    [[nodiscard]] const Memory& memory(std::size_t buffer) const { return buffers_.at(buffer)->memory; }
    [[nodiscard]] Device& device() const { return device_; }
    /// The buffers, in order, and then those of Program::variables that the code has.
    [[nodiscard]] const std::vector<Output>& outputs() const { return outputs_; }

    /// Queues what undoes earlier launches: every symbol, and each filled buffer that is not known to be intact.
    void restore();
    void restore_symbols();
    /// Fills each buffer that has no `fill`, and every guard band.
    void poison(std::uint8_t value);
    [[nodiscard]] std::uint8_t last_poison() const { return poison_; }
    /// Queues the steps [first, last).
    void launch(std::size_t first, std::size_t last);
    void launch() { launch(0, calls_.size()); }
    /// Says that launches leave this buffer as they found it, so that it needs no restoring.
    void mark_read_only(std::size_t buffer);

    /// Lets a caller launch a step itself, for example in slices.
    [[nodiscard]] const KernelCall& call(std::size_t step) const { return calls_.at(step); }
    [[nodiscard]] Module& module(std::size_t step) const { return *modules_.at(variant_.launches.at(step).program); }
    /// Says that buffers have been written other than through `launch`.
    void mark_changed();

private:
    Device& device_;
    const Variant& variant_;
    std::vector<std::shared_ptr<Module>> modules_;
    std::vector<std::shared_ptr<Allocation>> buffers_;
    std::vector<Output> outputs_;
    std::vector<bool> read_only_;
    std::vector<SymbolData> symbols_; ///< The symbols of all programs, in order.
    std::vector<KernelCall> calls_;
    std::uint8_t poison_ = reference_poison;
};

/// What each of a loaded program's variables should hold before a launch.
std::vector<SymbolData> symbols_of(Workspace& workspace, const Program& program);
void restore_all(Device& device, const std::vector<SymbolData>& symbols);

/// One step of a compiled variant, with its buffers at these addresses.
KernelCall make_call(const Variant& variant, std::size_t step, const std::vector<std::byte*>& addresses);

constexpr std::uint8_t guard_byte = 0xa5;

/// Queues one run of the staged variant, in whatever way is being verified.
using QueueRun = std::function<void(Staged&)>;

inline void launch_whole(Staged& staged) {
    staged.launch();
}

struct GuardedRun {
    std::vector<Span> spans;
    std::vector<bool> unchanged; ///< For each of Staged::outputs, whether it still holds its fill, bit for bit.
};

/// Restores and poisons the buffers, and runs the variant once. A write into a guard band is a KernelFailure.
GuardedRun run_guarded(Staged& staged, Watch& watch, std::uint8_t poison, const QueueRun& run = launch_whole);

} // namespace gputune
