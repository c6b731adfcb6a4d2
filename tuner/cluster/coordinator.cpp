#include "tuner/cluster/coordinator.hpp"

#include "profiler/base/process.hpp"
#include "profiler/base/text.hpp"
#include "tuner/cluster/rank.hpp"

#include <algorithm>

namespace gputune::cluster {

Coordinator::Coordinator(Transport& transport, std::string job, double rank_timeout_ms, Notify notify)
    : transport_(transport), mailbox_(transport), own_(hello_from_here(std::move(job))),
      rank_timeout_ms_(rank_timeout_ms), notify_(std::move(notify)) {
    for (int rank = 1; rank < transport.size(); ++rank) {
        peers_[rank].name = fmt::format("rank {}", rank);
    }
    thread_ = std::jthread([this](const std::stop_token& closing) {
        try {
            run_mailbox(closing);
        } catch (const std::exception& error) {
            transport_.give_up_on_a_rank();
            const std::scoped_lock lock(mutex_);
            failure_ = {ExitCode::system, error.what()};
            for (auto& [id, call] : calls_) {
                call.ended.notify_one();
            }
        }
    });
}

void Coordinator::run_mailbox(const std::stop_token& closing) {
    Stopwatch since_watch;
    bool interrupt_passed_on = false;
    while (true) {
        std::vector<Mailbox::Delivery> deliveries = mailbox_.exchange();
        const std::scoped_lock lock(mutex_);
        if (closing.stop_requested() && !std::exchange(dismissed_, true)) {
            for (const auto& [rank, peer] : peers_) {
                mailbox_.forget(rank);
                mailbox_.send(rank, Shutdown{});
            }
        }
        for (Mailbox::Delivery& delivery : deliveries) {
            peers_.at(delivery.rank).silence_ms = 0;
            if (delivery.message) {
                read(delivery.rank, std::move(*delivery.message));
            }
        }
        // Time for which this rank was paused, as in a suspended job, does not count towards the others' timeouts.
        watch_silence(std::min(std::exchange(since_watch, {}).elapsed_ms(), rank_timeout_ms_ / keep_alives));
        if (interrupted() && !std::exchange(interrupt_passed_on, true)) {
            for (auto& [id, call] : calls_) {
                call.ended.notify_one();
            }
        }
        if (dismissed_ && std::ranges::all_of(peers_, [](const auto& entry) { return entry.second.gone; })) {
            return;
        }
    }
}

void Coordinator::read(int rank, Message message) {
    Peer& peer = peers_.at(rank);
    if (const auto* hello = std::get_if<Hello>(&message)) {
        peer.name = fmt::format("rank {} on {}", rank, hello->host);
        if (hello->version != own_.version) {
            failure_ = {ExitCode::system,
                        fmt::format("{} runs gputune {}, and rank 0 runs {}: install one version on all", peer.name,
                                    hello->version, own_.version)};
        } else if (hello->job != own_.job) {
            failure_ = {ExitCode::bad_input,
                        fmt::format("{} was started for '{}' and rank 0 for '{}', but all ranks share one search; to "
                                    "have each tune a job of its own, set GPUTUNE_MPI=0",
                                    peer.name, hello->job, own_.job)};
        }
    } else if (auto* offer = std::get_if<DeviceOffer>(&message)) {
        peer.offer = std::move(*offer);
        gathering_.notify_one();
    } else if (auto* response = std::get_if<Response>(&message)) {
        const auto* refusal = std::get_if<Refusal>(&response->reply);
        const auto call = calls_.find(response->id);
        // A job error would occur on any rank, while a machine error affects only this one.
        const bool rank_at_fault =
            refusal != nullptr && refusal->code != ExitCode::bad_input && refusal->code != ExitCode::no;
        if (refusal != nullptr && (response->id == 0 || (call != calls_.end() && rank_at_fault))) {
            lose(rank, *refusal);
        } else if (call != calls_.end()) {
            call->second.response = std::move(*response);
            call->second.ended.notify_one();
        }
    } else if (const auto* shutdown = std::get_if<Shutdown>(&message)) {
        peer.gone = true;
        lose(rank, {ExitCode::interrupted, shutdown->reason});
    }
}

void Coordinator::watch_silence(double step_ms) {
    for (auto& [rank, peer] : peers_) {
        peer.silence_ms += step_ms;
        if (!peer.gone && peer.silence_ms > rank_timeout_ms_) {
            peer.gone = true;
            transport_.give_up_on_a_rank();
            mailbox_.forget(rank);
            lose(rank, {ExitCode::system,
                        fmt::format("it has been silent for {} (see --rank-timeout)", format_time(rank_timeout_ms_))});
        }
    }
}

void Coordinator::lose(int rank, Refusal why) {
    Peer& peer = peers_.at(rank);
    if (peer.loss) {
        return;
    }
    why.message = fmt::format("{}: {}", peer.name, why.message);
    peer.loss = std::move(why);
    if (gathered_ && !dismissed_ && !interrupted()) {
        notify_("Going on without " + peer.loss->message);
    }
    gathering_.notify_one();
    for (auto& [id, call] : calls_) {
        if (call.rank == rank) {
            call.ended.notify_one();
        }
    }
}

std::vector<Coordinator::Member> Coordinator::gather() {
    std::unique_lock lock(mutex_);
    const auto is_ready = [](const auto& entry) { return entry.second.offer && !entry.second.loss; };
    const auto has_answered = [](const auto& entry) { return entry.second.offer || entry.second.loss; };
    Stopwatch since_first;
    while (!failure_ && !std::ranges::all_of(peers_, has_answered)) {
        if (std::ranges::none_of(peers_, is_ready)) {
            since_first = {};
        } else if (since_first.elapsed_ms() >= rank_timeout_ms_) {
            break;
        }
        gathering_.wait_for(lock, std::chrono::milliseconds(20));
        check_interrupt();
    }
    if (failure_) {
        throw Error(failure_->code, failure_->message);
    }
    if (std::ranges::none_of(peers_, is_ready)) {
        const Refusal& first = *peers_.begin()->second.loss;
        throw Error(first.code, "no rank has a device that works; " + first.message);
    }
    gathered_ = true;
    std::vector<Member> members;
    for (auto& [rank, peer] : peers_) {
        if (peer.loss) {
            notify_("Going on without " + peer.loss->message);
        } else if (!peer.offer) {
            transport_.give_up_on_a_rank();
            lose(rank, {ExitCode::system, "its device is still not open (see --rank-timeout)"});
        } else {
            members.push_back({rank, peer.name, *peer.offer});
        }
    }
    return members;
}

Response Coordinator::call(int rank, Question question, const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    const Peer& peer = peers_.at(rank);
    const std::uint64_t id = question.id = ++last_id_;
    Call& call = calls_[id];
    call.rank = rank;
    if (!peer.loss) {
        mailbox_.send(rank, std::move(question));
    }
    call.ended.wait(lock, stop, [&] { return call.response || peer.loss || failure_ || interrupted(); });
    std::optional<Response> response = std::move(call.response);
    calls_.erase(id);
    if (const auto* refusal = response ? std::get_if<Refusal>(&response->reply) : nullptr) {
        throw Error(refusal->code, refusal->message);
    }
    if (response) {
        return std::move(*response);
    }
    if (!peer.loss) {
        mailbox_.send(rank, Cancel{id});
    }
    if (interrupted() || stop.stop_requested()) {
        throw Interrupted("interrupted");
    }
    if (failure_) {
        throw Error(failure_->code, failure_->message);
    }
    throw ExecutorLost("lost " + peer.loss->message);
}

Reply Coordinator::ask(int rank, const Request& request, const std::stop_token& stop) {
    return decode_reply(std::get<Packet>(call(rank, {.request = encode(request)}, stop).reply));
}

Played Coordinator::ask_any(int rank, const PlayRequest& request) {
    const auto ranks = static_cast<int>(peers_.size());
    for (int tried = 1;; ++tried) {
        try {
            return std::get<Played>(call(rank, {.request = request}, {}).reply);
        } catch (const ExecutorLost&) {
            if (tried == ranks) {
                throw;
            }
            rank = rank % ranks + 1;
        }
    }
}

} // namespace gputune::cluster
