#include "tests/support/sandbox.hpp"

#include <doctest/doctest.h>

using namespace gputune;

namespace {

/// Its kernel does not compile, so a message about the constraint shows that nothing was compiled first.
std::string job_with(const Sandbox& sandbox, const std::string& constraint) {
    sandbox.write("kernel.cu", "not C++");
    return sandbox.write("job.yaml", "source: kernel.cu\n"
                                     "kernel: k\n"
                                     "parameters: {block: [32, 64]}\n"
                                     "constraints: [block > 0, " +
                                         constraint +
                                         "]\n"
                                         "block: block\n"
                                         "grid: 1\n"
                                         "arguments: [{name: y, type: float, size: 64}]\n");
}

} // namespace

TEST_CASE("tuning an empty space says what each constraint rejects, and stores no winner") {
    const Sandbox sandbox;
    const std::string job = job_with(sandbox, "block > 64");
    const Finished tuned = sandbox.run({"tune", job, "--device", test_device(), "--job-parameters-only"});
    CHECK(tuned.status == 1);
    CHECK_CONTAINS(tuned.err, "job.yaml:4: `block > 0` rejects 0");
    CHECK_CONTAINS(tuned.err, "job.yaml:4: `block > 64` rejects 2");
    CHECK(sandbox.run({"best", job, "--device", test_device()}).status == 1);
}

TEST_CASE("an unknown name in a constraint is reported before anything is compiled") {
    const Sandbox sandbox;
    const Finished tuned = sandbox.run({"tune", job_with(sandbox, "blok > 32"), "--device", test_device()});
    CHECK(tuned.status == 2);
    CHECK_CONTAINS(tuned.err, "job.yaml:4: in `blok > 32`: unknown name 'blok'; did you mean 'block'?");
}
