#pragma once

#include "tests/support/sandbox.hpp"

#include <doctest/doctest.h>
#include <nlohmann/json.hpp>

namespace gputune {

/// A sandbox whose GPU is the stand-in, with one kernel, k.cu, and its job, job.yaml.
class StandInMachine : public Sandbox {
public:
    /// `job` is all but the `source` line.
    StandInMachine(std::string_view source, const std::string& job) {
        write("k.cu", source);
        write("job.yaml", "source: k.cu\n" + job);
    }

    /// Runs a command of gputune's on the job. Any exit code but `status` fails the test.
    [[nodiscard]] Json answer(const std::string& name, const std::vector<std::string>& flags = {},
                              int status = 0) const {
        Command invocation = command({name, "job.yaml", "--json", "--device", "cuda:0"});
        invocation.arguments.front() = program;
        invocation.arguments.insert(invocation.arguments.begin(), variables.begin(), variables.end());
        invocation.arguments.insert(invocation.arguments.begin(), WITH_STAND_IN);
        invocation.arguments.insert(invocation.arguments.end(), flags.begin(), flags.end());
        const Finished finished = run_command(invocation);
        REQUIRE_MESSAGE(finished.status == status, finished.err, finished.out);
        return Json::parse(finished.out);
    }

    [[nodiscard]] Json tune(std::vector<std::string> flags = {}, int status = 0) const {
        flags.insert(flags.end(), {"--strategy", "exhaustive", "--no-verdict"});
        return answer("tune", flags, status);
    }

    std::string program = install_prefix() / "bin/gputune";
    /// Added to the environment, each as NAME=VALUE.
    std::vector<std::string> variables;
};

} // namespace gputune
