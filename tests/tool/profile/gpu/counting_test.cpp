// The PTX counting build, against counts worked out by hand.

#include "tests/support/sandbox.hpp"

#include <doctest/doctest.h>
#include <nlohmann/json.hpp>

using namespace gputune;

namespace {

constexpr int threads = 4096 * 256;

/// Each kernel is a step of one job, with `threads` threads.
Json profile_accesses(const std::string& flag) {
    const Sandbox sandbox;
    sandbox.write("accesses.cu", read_file(test_data("profile/accesses.cu")));
    const std::string job = sandbox.write("job.yaml", read_file(test_data("profile/accesses.yaml")));
    return sandbox.json({"profile", job, flag})["kernels"];
}

const Json& counted(std::size_t step) {
    static const Json kernels = profile_accesses("--no-counters");
    return kernels.at(step);
}

} // namespace

TEST_CASE("a strided load touches a sector for each thread") {
    const Json& kernel = counted(0);
    CHECK(kernel["evidence"] == "estimate");
    CHECK(kernel["flops"] == 2 * threads);
    CHECK(kernel["counts"]["bytes_read"] == 4 * threads);
    CHECK(kernel["counts"]["bytes_written"] == 4 * threads);
    CHECK(kernel["counts"]["sectors"] == threads + threads / 8);
    CHECK(kernel["counts"]["lines"] == threads / 32 * (8 + 1));
    CHECK(kernel["dram_bytes"].get<double>() == doctest::Approx(36.0 * threads).epsilon(0.02));
    CHECK_CONTAINS(kernel["advice"].dump(), "not coalesced");
}

TEST_CASE("each step of a pipeline has counters of its own, which agree with the counts") {
    const Json read = profile_accesses("--counters");
    for (const std::size_t step : {0, 1, 2, 4, 5}) {
        CHECK_MESSAGE(read[step]["flops_by_precision"] == counted(step)["flops_by_precision"], read[step].dump());
    }
}

TEST_CASE("a column of shared memory takes 32 cycles") {
    // A store, a barrier and a load.
    CHECK(counted(1)["counts"]["shared_cycles"] == (32 + 1 + 32) * (threads / 32));
    CHECK(counted(1)["bank_conflicts"] == 62.0 / 65);
}

TEST_CASE("a pointer that may be to either space counts only where it is global, in a function of its own too") {
    CHECK(counted(2)["counts"]["bytes_read"] == 8 * 1000);
    CHECK(counted(2)["flops_by_precision"]["fp64"] == threads);
}

TEST_CASE("a guarded load counts only where its guard holds, and an atomic reads and writes") {
    CHECK(counted(3)["counts"]["bytes_read"] == 4 * (1000 + threads));
    CHECK(counted(3)["counts"]["bytes_written"] == 4 * threads);
    CHECK(counted(3)["flops"] == threads);
}

TEST_CASE("halves and tensor products are counted by their own precisions") {
    CHECK(counted(4)["flops_by_precision"]["fp16"] == 4 * 7 * threads);
    CHECK(counted(5)["flops_by_precision"]["tensor"] == 2.0 * 16 * 16 * 16 * 7 * threads / 32);
}
