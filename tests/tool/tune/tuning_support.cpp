#include "tests/tool/tune/tuning_support.hpp"

namespace gputune {

Project::Project(std::string_view source, const std::string& job) {
    write("k.cu", source);
    write("job.yaml", "source: k.cu\n" + job);
}

std::vector<std::string> Project::words(const std::vector<std::string>& more) {
    std::vector<std::string> all = {
        "tune",        "job.yaml", "--device", test_device(), "--strategy", "exhaustive", "--job-parameters-only",
        "--no-verdict"};
    all.insert(all.end(), more.begin(), more.end());
    return all;
}

std::string Project::refusal(int status, const std::vector<std::string>& more) const {
    const Finished finished = run(words(more));
    CHECK_MESSAGE(finished.status == status, finished.err);
    return finished.err;
}

std::map<int, std::string> outcomes(const Json& tuned, const std::string& parameter) {
    std::map<int, std::string> ended;
    for (const Json& trial : tuned.at("trials")) {
        const std::string status = trial.at("status");
        ended[trial.at("config").at(parameter)] =
            status == "ok" ? status : status + ": " + trial.at("reason").get<std::string>();
    }
    return ended;
}

} // namespace gputune
