#include "tuner/cluster/rank.hpp"

#include "profiler/base/interrupt.hpp"
#include "tuner/cluster/post.hpp"

#include <future>

namespace gputune::cluster {
namespace {

class Rank {
public:
    Rank(Transport& transport, double patience_ms) : post_(transport), patience_ms_(patience_ms) {}

    void serve(const std::string& job, const std::function<Equipment()>& open_equipment) {
        post_.send(0, hello_from_here(job));
        // A driver can take a minute to start, and rank 0 must hear from this rank meanwhile.
        opening_ = std::async(std::launch::async, [&] { offer(open_equipment); });
        Stopwatch since_sign;
        while (!dismissed_ && !interrupted()) {
            for (Post::Delivery& delivery : post_.exchange()) {
                if (delivery.letter) {
                    std::visit([&](auto& letter) { read(std::move(letter)); }, *delivery.letter);
                }
            }
            if (since_sign.elapsed_ms() > patience_ms_ / signs_of_life) {
                post_.send(0, SignOfLife{});
                since_sign = {};
            }
            std::erase_if(tasks_, [](const auto& task) {
                return task.second.done.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
            });
        }
        for (auto& [id, task] : tasks_) {
            task.stop.request_stop();
        }
        post_.send(0, Farewell{dismissed_ ? "" : "it was interrupted"});
        for (const Stopwatch waited; !post_.all_gone_to(0) && waited.elapsed_ms() < patience_ms_;) {
            post_.exchange();
        }
    }

private:
    struct Task {
        std::stop_source stop;
        std::future<void> done;
    };

    void offer(const std::function<Equipment()>& open_equipment) {
        try {
            equipment_ = open_equipment();
            const Station* station = equipment_.station.get();
            post_.send(0, station == nullptr ? DeviceOffer{}
                                             : DeviceOffer{station->info(), station->compilers(), equipment_.unit,
                                                           equipment_.toolchain});
        } catch (const std::exception& error) {
            post_.send(0, Response{0, Refusal{exit_code_of(error), error.what()}});
        }
    }

    void answer(const Question& question, const std::stop_token& stop) {
        try {
            if (const auto* played = std::get_if<PlayRequest>(&question.request)) {
                post_.send(0, Response{question.id, play(played->row, played->launched, played->sampling)});
                return;
            }
            const Request request = decode_request(std::get<Packet>(question.request));
            const auto* compile = std::get_if<CompileRequest>(&request);
            Station& station = *equipment_.station;
            const Reply reply = compile != nullptr ? station.compile(*compile, stop) : station.run(request, stop);
            post_.send(0, Response{question.id, encode(reply)});
        } catch (const std::exception& error) {
            post_.send(0, Response{question.id, Refusal{exit_code_of(error), error.what()}});
        }
    }

    void read(Question question) {
        Task& task = tasks_[question.id];
        task.done = std::async(std::launch::async, [this, question = std::move(question),
                                                    stop = task.stop.get_token()] { answer(question, stop); });
    }
    void read(Withdrawal withdrawal) {
        if (const auto task = tasks_.find(withdrawal.id); task != tasks_.end()) {
            task->second.stop.request_stop();
        }
    }
    void read(const Farewell& /*letter*/) { dismissed_ = true; }
    void read(const auto& /*letter*/) { throw SystemError("rank 0 sent what only other ranks send"); }

    Post post_;
    double patience_ms_;
    bool dismissed_ = false;
    Equipment equipment_;
    std::future<void> opening_;
    std::map<std::uint64_t, Task> tasks_;
};

} // namespace

void serve_rank(Transport& transport, const std::string& job, double patience_ms,
                const std::function<Equipment()>& open_equipment) {
    Rank(transport, patience_ms).serve(job, open_equipment);
}

} // namespace gputune::cluster
