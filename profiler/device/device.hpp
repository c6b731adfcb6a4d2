#pragma once

// The primitives that a worker process runs kernels with. Verifying, sampling and slicing are written once, above them.

#include "profiler/device/binary.hpp"
#include "profiler/device/comparison.hpp"
#include "profiler/device/trial.hpp"
#include "profiler/device/work_count.hpp"

#include <functional>
#include <memory>
#include <span>
#include <stdexcept>

namespace gputune {

/// The user's kernel is at fault, and not the machine. After any status but `limits` and `wrong` the worker exits.
class KernelFailure : public std::runtime_error {
public:
    KernelFailure(Status status, const std::string& reason, Cause cause = Cause::configuration,
                  bool may_be_rounding = false)
        : std::runtime_error(reason), status_(status), cause_(cause), may_be_rounding_(may_be_rounding) {}
    [[nodiscard]] Status status() const { return status_; }
    [[nodiscard]] Cause cause() const { return cause_; }
    /// Whether measuring the computation's rounding could show that the result is right after all.
    [[nodiscard]] bool may_be_rounding() const { return may_be_rounding_; }

private:
    Status status_;
    Cause cause_;
    bool may_be_rounding_;
};

/// Memory on the device. Only the device may read through `data`.
struct Memory {
    std::shared_ptr<std::byte> data;
    std::size_t size = 0;
    /// Spare bytes on each side, which the caller may fill and inspect to catch stray writes.
    std::size_t guard_before = 0;
    std::size_t guard_after = 0;
};

/// The blocks [first, first + count) on each axis. They see the whole grid's `blockIdx` and `gridDim`.
struct BlockRange {
    Extent first{};
    Extent count{};
};

struct KernelCall {
    std::size_t kernel = 0; ///< Index into Binary::kernels.
    Extent grid{};
    Extent block{};
    std::int64_t shared = 0;
    std::vector<std::string> arguments; ///< The bytes of each.
    std::optional<BlockRange> range;    ///< Needs Instrumentation::sliced.
    int stream = 0;
    bool timed = true; ///< Can be false, to save the timing cost, only while overlap is allowed.
};

/// A high-priority stream: on a GPU, its blocks start before those waiting in other streams.
constexpr int urgent_stream = -1;

class Module {
public:
    virtual ~Module() = default;
    /// The device address of one of Binary::symbols.
    virtual std::byte* symbol(std::size_t index) = 0;
    virtual void launch(const KernelCall& call) = 0;
    /// The totals of all finished launches since the last call.
    virtual WorkCount take_counts() = 0;
};

/// When one launch ran. Only differences between times have meaning.
struct Span {
    double start_ms = 0;
    double end_ms = 0;
};

/// The part of the device interface that verification needs.
class Comparer {
public:
    virtual ~Comparer() = default;
    /// Waits for stream 0, and returns the result of each comparison.
    virtual std::vector<Difference> compare(std::span<const Comparison> comparisons) = 0;
    /// Either end may be on the host, where it must stay valid until `finish`.
    virtual void copy(std::byte* to, const std::byte* from, std::size_t bytes, int stream) = 0;
    /// Waits for all streams. Returns a span for each launch since the last call, in the order queued.
    virtual std::vector<Span> finish() = 0;
};

/// Work on one stream runs in the order queued, and streams may overlap. Calls with no stream use stream 0.
class Device : public Comparer {
public:
    [[nodiscard]] virtual const DeviceInfo& info() const = 0;
    virtual std::unique_ptr<Module> load(const Binary& binary) = 0;

    /// `name` is for messages about stray accesses. Throws KernelFailure (limits) when out of memory.
    virtual Memory allocate(std::size_t bytes, const std::string& name) = 0;
    [[nodiscard]] virtual std::size_t free_bytes() const = 0;
    /// Lets copies to and from this host memory overlap other work, for as long as the result is kept.
    virtual std::shared_ptr<void> pin(std::span<std::byte> host) = 0;
    virtual void fill(std::byte* to, std::uint8_t value, std::size_t bytes) = 0;
    /// Leaves the last-level cache cold, where the device can.
    virtual void flush_cache() = 0;

    /// Off at first. A GPU's most exact timer runs kernels one at a time, so work that should overlap asks for this.
    /// Nothing may be queued when it changes.
    virtual void allow_overlap(bool /*allowed*/) {}
    /// Records a zero-length span when the stream reaches this point. Overlap must be allowed.
    virtual void mark(int stream) = 0;
    /// Makes future work on `stream` wait for all work queued on `other` so far.
    virtual void wait_for(int stream, int other) = 0;
    /// Hardware counters of the one launch that `launch` queues. `restore` is called before each pass over it.
    virtual CounterReading read_counters(const std::function<void()>& /*restore*/,
                                         const std::function<void()>& /*launch*/) {
        return {.missing = "this device has no hardware counters"};
    }
};

class Compiler {
public:
    virtual ~Compiler() = default;
    /// Source that does not compile is a result with a log. Only a broken toolchain throws.
    virtual CompileResult compile(const CompileRequest& request) = 0;
};

/// The device-specific part of a worker program, whose `main` is `return run_worker(backend);`.
class Backend {
public:
    virtual ~Backend() = default;
    /// The specs of the GPUs that the driver shows.
    virtual std::vector<std::string> list_devices() { return {}; }
    /// `spec` is "cuda:1", "cpu" and so on. Throws SystemError with a suggested fix.
    virtual std::unique_ptr<Device> open_device(const std::string& spec) = 0;
    /// Never touches a device. `architecture` is DeviceInfo's.
    virtual std::unique_ptr<Compiler> open_compiler(const std::string& architecture) = 0;
};

/// Serves the parent's messages until it hangs up. Whatever a worker writes to standard error just before it dies is
/// reported as the cause of the crash.
int run_worker(Backend& backend);

// Streams that give each of two kernels a part of a GPU. On other devices they are ordinary streams.

/// A split of the SMs into two parts.
struct Partition {
    int sms = 0;       ///< The SMs in the first part. The device may round this up.
    bool rest = false; ///< Selects the second part.
};

constexpr int first_partition_stream = -16;

/// A stream that runs only on that part of the SMs. Using it throws KernelFailure (limits) without driver support.
constexpr int partition_stream(Partition partition) {
    return first_partition_stream - 2 * partition.sms - (partition.rest ? 1 : 0);
}

constexpr std::optional<Partition> partition_of(int stream) {
    const int code = first_partition_stream - stream;
    return code < 0 ? std::nullopt : std::optional(Partition{code / 2, code % 2 == 1});
}

} // namespace gputune
