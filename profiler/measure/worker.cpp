#include "profiler/measure/harness.hpp"
#include "profiler/protocol/channel.hpp"

#include <fcntl.h>

#include <cstdio>
#include <cstdlib>

namespace gputune {
namespace {

class Server {
public:
    explicit Server(Backend& backend) : backend_(backend) {}

    /// Returns when the parent hangs up, or the device becomes unusable.
    void serve() {
        while (usable_) {
            const std::optional<Packet> packet = channel_.receive();
            if (!packet) {
                return;
            }
            // Copies that are still queued may read the request's blobs, so it lives until the reply has gone.
            const Request request = decode_request(*packet);
            const Reply reply = answer_or_explain(request);
            std::fflush(stdout);
            send(reply);
        }
    }

private:
    void send(const Reply& reply) { usable_ = channel_.send(encode(reply)) && usable_; }

    ListDevices::Answer answer(const ListDevices& /*request*/) { return backend_.list_devices(); }
    DeviceInfo answer(const OpenDevice& request) {
        device_ = backend_.open_device(request.spec);
        harness_.emplace(*device_, watch_);
        return device_->info();
    }
    Ready answer(const OpenCompiler& request) {
        compiler_ = backend_.open_compiler(request.architecture);
        return {};
    }
    CompileResult answer(const CompileRequest& request) { return compiler_->compile(request); }
    template <class Question>
    typename Question::Answer answer(const Question& request) {
        return harness_.value().answer(request);
    }

    Reply answer_or_explain(const Request& request) {
        watch_.start_request();
        try {
            return std::visit([&](const auto& question) -> Reply { return answer(question); }, request);
        } catch (const KernelFailure& failure) {
            usable_ = failure.status() == Status::wrong || failure.status() == Status::limits;
            if (usable_ && harness_) {
                device_->finish();
                harness_->forget_all();
            }
            return Fault{failure.status(),         failure.what(),          failure.cause(),
                         watch_.state().reference, watch_.state().launches, failure.may_be_rounding()};
        } catch (const std::exception& error) {
            usable_ = false;
            return Refusal{exit_code_of(error), error.what()};
        }
    }

    Backend& backend_;
    Channel channel_{Descriptor(worker_channel_number)};
    Watch watch_{[this](const Heartbeat& heartbeat) { send(heartbeat); }};
    std::unique_ptr<Compiler> compiler_;
    std::unique_ptr<Device> device_;
    std::optional<Harness> harness_;
    bool usable_ = true;
};

} // namespace

int run_worker(Backend& backend) {
    if (::fcntl(worker_channel_number, F_SETFD, FD_CLOEXEC) != 0) {
        std::fputs("This program is started by gputune, and has no use alone.\n", stderr);
        return static_cast<int>(ExitCode::bad_input);
    }
    // Ctrl-C goes to the terminal's process group, and is for the parent to act on.
    ::setpgid(0, 0);
    Server server(backend);
    server.serve();
    // Freeing handles after a device fault could hang, and the system frees them all anyway.
    std::_Exit(0);
}

} // namespace gputune
