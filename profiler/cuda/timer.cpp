#include "profiler/cuda/timer.hpp"
#include "profiler/base/error.hpp"
#include "profiler/cuda/counters/nvidia_calls.hpp"
#include "profiler/cuda/support.hpp"

#include <cupti.h>

#include <algorithm>
#include <mutex>
#include <utility>

namespace gputune {
namespace {

/// State shared between the timer and CUPTI's callbacks, which take no user pointer and may run on CUPTI's thread.
struct Mailbox {
    std::mutex mutex;
    std::vector<std::pair<std::uint64_t, std::uint64_t>> kernels_ns;
};

Mailbox& mailbox() {
    static Mailbox instance;
    return instance;
}

void check_cupti(CUptiResult result, std::string_view call) {
    if (result != CUPTI_SUCCESS) {
        throw SystemError("{}", describe_cupti_failure(result, call));
    }
}

void CUPTIAPI lend_buffer(std::uint8_t** buffer, std::size_t* size, std::size_t* most_records) {
    // CUPTI zeroes each buffer, and takes a new one after every flush, so a large one would cost more than it saves.
    constexpr std::size_t bytes = std::size_t{64} * 1024;
    *buffer = new std::uint8_t[bytes];
    *size = bytes;
    *most_records = 0;
}

void CUPTIAPI read_buffer(CUcontext /*context*/, std::uint32_t /*stream*/, std::uint8_t* buffer, std::size_t /*size*/,
                          std::size_t used) {
    const std::unique_ptr<std::uint8_t[]> owner(buffer);
    const std::scoped_lock lock(mailbox().mutex);
    CUpti_Activity* record = nullptr;
    while (CUPTI_FUNCTION(cuptiActivityGetNextRecord)(buffer, used, &record) == CUPTI_SUCCESS) {
        if (record->kind != CUPTI_ACTIVITY_KIND_KERNEL && record->kind != CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) {
            continue;
        }
        // Later versions of the record keep these fields where they are.
        const auto* kernel = reinterpret_cast<const CUpti_ActivityKernel9*>(record);
        if (kernel->name == nullptr || !std::string_view(kernel->name).starts_with(support_kernel_prefix)) {
            mailbox().kernels_ns.emplace_back(std::uint64_t{kernel->start}, std::uint64_t{kernel->end});
        }
    }
}

class CuptiTimer : public Timer {
public:
    explicit CuptiTimer(CUpti_ActivityKind kind) : kind_(kind) {
        check_cupti(claim_cupti(), "cuptiSubscribe");
        check_cupti(CUPTI_FUNCTION(cuptiActivityRegisterCallbacks)(lend_buffer, read_buffer),
                    "cuptiActivityRegisterCallbacks");
        check_cupti(CUPTI_FUNCTION(cuptiActivityEnable)(kind_), "cuptiActivityEnable");
    }

    void time(CUstream /*stream*/, const std::function<void()>& launch) override {
        launch();
        ++queued_;
    }

    std::vector<Span> collect() override {
        const std::size_t queued = std::exchange(queued_, 0);
        if (queued == 0) {
            return {};
        }
        check_cupti(CUPTI_FUNCTION(cuptiActivityFlushAll)(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED), "cuptiActivityFlushAll");
        const std::scoped_lock lock(mailbox().mutex);
        auto kernels = std::exchange(mailbox().kernels_ns, {});
        // Records arrive unordered, but the kernels ran one after another.
        std::ranges::sort(kernels);
        if (kernels.size() != queued || kernels.front().first == 0) {
            throw SystemError("CUPTI timed {} of {} launches: set GPUTUNE_TIMER=events to time with CUDA events",
                              std::ranges::count_if(kernels, [](const auto& kernel) { return kernel.first != 0; }),
                              queued);
        }
        const auto to_ms = [origin = kernels.front().first](std::uint64_t ns) {
            return static_cast<double>(ns - origin) / 1e6;
        };
        std::vector<Span> spans;
        spans.reserve(queued);
        for (const auto& [start, end] : kernels) {
            spans.push_back({to_ms(start), to_ms(std::max(start, end))});
        }
        return spans;
    }

    void pause(bool paused) override {
        if (paused) {
            check_cupti(CUPTI_FUNCTION(cuptiActivityDisable)(kind_), "cuptiActivityDisable");
        } else {
            check_cupti(CUPTI_FUNCTION(cuptiActivityEnable)(kind_), "cuptiActivityEnable");
        }
    }

private:
    CUpti_ActivityKind kind_;
    std::size_t queued_ = 0;
};

class EventTimer : public Timer {
public:
    void time(CUstream stream, const std::function<void()>& launch) override {
        while (events_.size() < used_ + 2) {
            events_.push_back(make_event(CU_EVENT_DEFAULT));
        }
        GPUTUNE_CU_KERNEL(cuEventRecord, events_[used_].get(), stream);
        launch();
        GPUTUNE_CU_KERNEL(cuEventRecord, events_[used_ + 1].get(), stream);
        used_ += 2;
    }

    std::vector<Span> collect() override {
        std::vector<Span> spans;
        for (std::size_t start = 0; start < used_; start += 2) {
            const double start_ms = between(0, start);
            spans.push_back({start_ms, start_ms + between(start, start + 1)});
        }
        used_ = 0;
        return spans;
    }

private:
    [[nodiscard]] double between(std::size_t first, std::size_t second) const {
        float ms = 0;
        GPUTUNE_CU(cuEventElapsedTime, &ms, events_[first].get(), events_[second].get());
        return ms;
    }

    std::vector<Owned<CUevent>> events_;
    std::size_t used_ = 0;
};

} // namespace

std::unique_ptr<Timer> make_cupti_timer(bool concurrent) {
    return std::make_unique<CuptiTimer>(concurrent ? CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL
                                                   : CUPTI_ACTIVITY_KIND_KERNEL);
}

std::unique_ptr<Timer> make_event_timer() {
    return std::make_unique<EventTimer>();
}

} // namespace gputune
