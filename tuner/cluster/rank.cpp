#include "tuner/cluster/rank.hpp"

#include "profiler/base/interrupt.hpp"
#include "tuner/cluster/mailbox.hpp"

#include <future>

namespace gputune::cluster {
namespace {

class Rank {
public:
    Rank(Transport& transport, double patience_ms) : mailbox_(transport), patience_ms_(patience_ms) {}

    void serve(const std::string& job, const std::function<RankDevice()>& open_rank_device) {
        mailbox_.send(0, hello_from_here(job));
        // A driver can take a minute to start, and rank 0 must hear from this rank meanwhile.
        opening_ = std::async(std::launch::async, [&] { offer(open_rank_device); });
        Stopwatch since_sign;
        while (!dismissed_ && !interrupted()) {
            for (Mailbox::Delivery& delivery : mailbox_.exchange()) {
                if (delivery.message) {
                    std::visit([&](auto& message) { read(std::move(message)); }, *delivery.message);
                }
            }
            if (since_sign.elapsed_ms() > patience_ms_ / keep_alives) {
                mailbox_.send(0, KeepAlive{});
                since_sign = {};
            }
            std::erase_if(tasks_, [](const auto& task) {
                return task.second.done.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
            });
        }
        for (auto& [id, task] : tasks_) {
            task.stop.request_stop();
        }
        mailbox_.send(0, Shutdown{dismissed_ ? "" : "it was interrupted"});
        for (const Stopwatch waited; !mailbox_.all_gone_to(0) && waited.elapsed_ms() < patience_ms_;) {
            mailbox_.exchange();
        }
    }

private:
    struct Task {
        std::stop_source stop;
        std::future<void> done;
    };

    void offer(const std::function<RankDevice()>& open_rank_device) {
        try {
            device_ = open_rank_device();
            const Executor* executor = device_.executor.get();
            mailbox_.send(0, executor == nullptr ? DeviceOffer{}
                                                 : DeviceOffer{executor->info(), executor->compilers(), device_.unit,
                                                               device_.toolchain});
        } catch (const std::exception& error) {
            mailbox_.send(0, Response{0, Refusal{exit_code_of(error), error.what()}});
        }
    }

    void answer(const Question& question, const std::stop_token& stop) {
        try {
            if (const auto* played = std::get_if<PlayRequest>(&question.request)) {
                mailbox_.send(0, Response{question.id, play(played->row, played->launched, played->sampling)});
                return;
            }
            const Request request = decode_request(std::get<Packet>(question.request));
            const auto* compile = std::get_if<CompileRequest>(&request);
            Executor& executor = *device_.executor;
            const Reply reply = compile != nullptr ? executor.compile(*compile, stop) : executor.run(request, stop);
            mailbox_.send(0, Response{question.id, encode(reply)});
        } catch (const std::exception& error) {
            mailbox_.send(0, Response{question.id, Refusal{exit_code_of(error), error.what()}});
        }
    }

    void read(Question question) {
        Task& task = tasks_[question.id];
        task.done = std::async(std::launch::async, [this, question = std::move(question),
                                                    stop = task.stop.get_token()] { answer(question, stop); });
    }
    void read(Cancel cancel) {
        if (const auto task = tasks_.find(cancel.id); task != tasks_.end()) {
            task->second.stop.request_stop();
        }
    }
    void read(const Shutdown& /*message*/) { dismissed_ = true; }
    void read(const auto& /*message*/) { throw SystemError("rank 0 sent what only other ranks send"); }

    Mailbox mailbox_;
    double patience_ms_;
    bool dismissed_ = false;
    RankDevice device_;
    std::future<void> opening_;
    std::map<std::uint64_t, Task> tasks_;
};

} // namespace

void serve_rank(Transport& transport, const std::string& job, double patience_ms,
                const std::function<RankDevice()>& open_rank_device) {
    Rank(transport, patience_ms).serve(job, open_rank_device);
}

} // namespace gputune::cluster
