#include "tests/support/sandbox.hpp"

#define DOCTEST_CONFIG_IMPLEMENT
#include <doctest/doctest.h>

#include <cstdio>
#include <cstdlib>

int main(int argc, char** argv) {
    using namespace gputune;
    constexpr int skipped = 77;
    const std::string device = environment_variable("GPUTUNE_TEST_DEVICE").value_or("");
    const bool on_stand_in = environment_variable("STAND_IN_EXECUTOR").has_value();
    if (device.starts_with("cuda") && !on_stand_in && !fs::exists("/dev/nvidiactl") && !fs::exists("/dev/dxg")) {
        std::puts("skipped: this machine has no NVIDIA GPU");
        return skipped;
    }
    if (device == "cpu" && !fs::exists(install_prefix() / "libexec/gputune/gputune-worker-cpu")) {
        std::puts("skipped: this build has no CPU device");
        return skipped;
    }
    // Neither the tests nor the programs that they start may touch the user's cache or store.
    const TemporaryDirectory cache;
    ::setenv("GPUTUNE_CACHE", cache.path().c_str(), 1);
    ::unsetenv("GPUTUNE_DB");
    // Property tests draw the same cases on every run, unless the caller says otherwise.
    ::setenv("RC_PARAMS", "seed=1", 0);
    return doctest::Context(argc, argv).run();
}
