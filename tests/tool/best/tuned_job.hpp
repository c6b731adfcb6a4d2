#pragma once

#include "profiler/job/read/load_job.hpp"
#include "tests/db/samples.hpp"
#include "tests/support/sandbox.hpp"
#include "tuner/engine/job_case.hpp"

namespace gputune::samples {

constexpr std::string_view fill_job = R"(source: fill.cu
kernel: fill<TYPE>
constants: {N: 1024}
defines: {TWICE: 2 * BLOCK}
parameters:
  BLOCK: [32, 64, 128]
  TYPE: [float, unsigned int]
constraints: [N % BLOCK == 0]
block: [BLOCK]
grid: [N // BLOCK]
shared: 4 * BLOCK
arguments: []
)";

/// A job whose winners are put straight into the store, for GPUs that need not be here.
struct TunedJob {
    TunedJob() {
        box.write("my jobs/fill.yaml", fill_job);
        box.write("my jobs/fill.cu", "#include \"deep.h\"\ntemplate <class T> __global__ void fill() {}\n");
        box.write("my jobs/deep.h", "// first\n");
    }

    void win(std::int64_t threads, const DeviceInfo& device = gpu(), const std::vector<std::string>& sets = {}) const {
        for (const BoundJob& one_case : bind_job(load_job(box.path(job), sets), device)) {
            tune(Store::open_to_write(box.path("gputune.db")), JobCase(one_case, device).context,
                 {{"BLOCK", threads}, {"TYPE", "unsigned int"}});
        }
    }

    [[nodiscard]] Finished best(std::vector<std::string> options) const {
        options.insert(options.begin(), {"best", job});
        return box.run(std::move(options));
    }

    Sandbox box;
    std::string job = "my jobs/fill.yaml";
    fs::path lock = box.path("my jobs/fill.lock");
};

} // namespace gputune::samples
