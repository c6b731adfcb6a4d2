#pragma once

#include "profiler/base/descriptor.hpp"
#include "tests/stand_in/common/executor_messages.hpp"

namespace gputune::stand_in {

/// False unless STAND_IN_EXECUTOR names the executor, which needs the CPU device. Launches then only take their time.
bool runs_kernels();

/// The driver's end of a context's executor, which is started when it is first needed.
class ExecutorProcess {
public:
    explicit ExecutorProcess(const Descriptor& device_memory);
    ExecutorProcess(const ExecutorProcess&) = delete;
    ExecutorProcess& operator=(const ExecutorProcess&) = delete;
    ~ExecutorProcess();

    /// Refuses source that the CPU device cannot run, such as inline PTX.
    Build build(const BuildRequest& request);
    /// Throws a sticky refusal if the kernel faults.
    WorkCount launch(const LaunchRequest& request);

private:
    struct Running;

    ExecutorReply ask(const ExecutorRequest& request);

    const Descriptor& device_memory_;
    std::unique_ptr<Running> running_;
};

} // namespace gputune::stand_in
