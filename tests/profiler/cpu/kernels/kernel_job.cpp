#include "tests/profiler/cpu/kernels/kernel_job.hpp"

#include <fmt/core.h>

namespace gputune {

KernelJob::KernelJob(const std::string& kernel, const std::string& launch) {
    const std::string source = kernel.substr(0, kernel.find('<')) + ".cu";
    sandbox_.write(source, read_file(test_data("cpu/" + source)));
    keys_ = fmt::format("source: {}, kernel: '{}', {}", source, kernel, launch);
}

KernelJob& KernelJob::argument(const std::string& keys) {
    arguments_ += fmt::format("  {{name: a{}, {}}},\n", names_++, keys);
    return *this;
}

KernelJob& KernelJob::zeros(const std::string& type, std::size_t count) {
    return argument(fmt::format("type: {}, size: {}, fill: 0, verify: false", type, count));
}

KernelJob& KernelJob::with(const std::string& keys) {
    keys_ += ",\n" + keys;
    return *this;
}

std::string KernelJob::write_array(char kind, std::size_t size, std::string_view bytes) {
    const std::string shape =
        fmt::format("{{'descr': '<{}{}', 'fortran_order': False, 'shape': ({},), }}", kind, size, bytes.size() / size);
    const std::string name = fmt::format("array{}.npy", names_++);
    sandbox_.write(name, fmt::format("\x93NUMPY\x01{0}\x76{0}{1:117}\n{2}", '\0', shape, bytes));
    return "{file: " + name + "}";
}

void KernelJob::check() {
    sandbox_.write("job.yaml", fmt::format("{{{},\narguments: [\n{}]}}\n", keys_, arguments_));
    Command command = sandbox_.command({"tune", "job.yaml", "--device", test_device(), "--job-parameters-only"});
    const Finished natively = run_command(command);
    CHECK_MESSAGE(natively.status == 0, natively.err);
    if (!testing_on_gpu()) {
        command.environment["GPUTUNE_CPU_ARCH"] = "x86-64-v3";
        const Finished with_avx2 = run_command(command);
        CHECK_MESSAGE(with_avx2.status == 0, with_avx2.err);
    }
}

} // namespace gputune
