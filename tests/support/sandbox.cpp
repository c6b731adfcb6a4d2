#include "tests/support/sandbox.hpp"

#include <doctest/doctest.h>
#include <nlohmann/json.hpp>

namespace gputune {

std::string test_device() {
    return environment_variable("GPUTUNE_TEST_DEVICE").value_or("cpu");
}

bool testing_on_gpu() {
    return test_device().starts_with("cuda");
}

std::string example_job(const std::string& name) {
    return install_prefix() / "share/gputune/configs" / name;
}

std::string test_data(const std::string& name) {
    return install_prefix() / "share/gputune/test-data" / name;
}

std::string Sandbox::write(const std::string& name, std::string_view contents) const {
    fs::create_directories(path(name).parent_path());
    write_file(path(name), contents);
    return path(name);
}

Command Sandbox::command(std::vector<std::string> arguments) const {
    arguments.insert(arguments.begin(), install_prefix() / "bin/gputune");
    return {.arguments = std::move(arguments), .directory = path(), .environment = {{"GPUTUNE_CACHE", path(".cache")}}};
}

Finished Sandbox::run(std::vector<std::string> arguments) const {
    return run_command(command(std::move(arguments)));
}

Json Sandbox::json(std::vector<std::string> arguments, int status) const {
    arguments.insert(arguments.begin() + 1, "--json");
    const Finished finished = run(std::move(arguments));
    REQUIRE_MESSAGE(finished.status == status, finished.err, finished.out);
    return Json::parse(finished.out);
}

} // namespace gputune
