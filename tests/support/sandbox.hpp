#pragma once

#include "profiler/base/config.hpp"
#include "profiler/base/files.hpp"
#include "profiler/base/process.hpp"

#include <ostream>

namespace gputune {

/// "cpu" or "cuda:0": what CTest has asked this run to use.
std::string test_device();
bool testing_on_gpu();

/// A file under configs/, such as "saxpy.yaml".
std::string example_job(const std::string& name);
/// A file under tests/data/.
std::string test_data(const std::string& name);

/// An empty folder to run the built program in, with a store and a compile cache of its own.
class Sandbox {
public:
    [[nodiscard]] fs::path path(const std::string& name = "") const { return folder_.path() / name; }
    /// Creates the folders above the file too, and returns its whole path.
    std::string write(const std::string& name, std::string_view contents) const; // NOLINT(modernize-use-nodiscard)

    /// What `run` would run, for a test that changes it or starts it in the background.
    [[nodiscard]] Command command(std::vector<std::string> arguments) const;
    [[nodiscard]] Finished run(std::vector<std::string> arguments) const;
    /// Runs with --json. Any exit code but `status` fails the test, and shows what the program said.
    [[nodiscard]] Json json(std::vector<std::string> arguments, int status = 0) const;

private:
    TemporaryDirectory folder_;
};

} // namespace gputune

/// Shows the text when it lacks the part.
#define CHECK_CONTAINS(text, part)                                                                                     \
    do {                                                                                                               \
        const std::string& searched_text = std::string(text);                                                          \
        CHECK_MESSAGE(searched_text.find(part) != std::string::npos, "no '", std::string(part),                        \
                      "' in: ", searched_text);                                                                        \
    } while (false)
