#include "profiler/cuda/timer.hpp"

namespace gputune {
namespace {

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

std::unique_ptr<Timer> make_event_timer() {
    return std::make_unique<EventTimer>();
}

} // namespace gputune
