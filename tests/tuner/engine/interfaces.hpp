#pragma once

// Asks each interface that hands out a winner, as a user would.

#include "tests/support/sandbox.hpp"

#include <gputune/gputune.hpp>
#include <nlohmann/json.hpp>

namespace gputune {

/// A sandbox with job.yaml. Each answer is a match and a configuration, as in "exact WAY=2", or else "none".
class Interfaces : public Sandbox {
public:
    [[nodiscard]] Json tune(std::vector<std::string> words = {}) const {
        words.insert(words.begin(), {"tune", "job.yaml", "--device", "cpu", "--no-verdict", "--job-parameters-only",
                                     "--strategy", "exhaustive"});
        return json(words);
    }

    [[nodiscard]] Json said(const char* command, std::vector<std::string> words) const {
        words.insert(words.begin(), {command, "job.yaml", "--device", "cpu", "--json"});
        const Finished finished = run(words);
        return finished.out.empty() ? Json::object() : Json::parse(finished.out);
    }

    static std::string answer_in(const Json& json) {
        const bool given =
            json.is_object() && json.contains("config") && !json["config"].is_null() && json["match"] != "default";
        return given ? json["match"].get<std::string>() + " " + to_string(config_from_json(json["config"])) : "none";
    }

    static std::string if_exact(const std::string& answer) { return answer.starts_with("exact") ? answer : "none"; }

    [[nodiscard]] std::string best(const std::vector<std::string>& words = {}) const {
        return answer_in(said("best", words));
    }

    [[nodiscard]] std::string library(const std::string& size = "", int flags = 0,
                                      const char* file = "gputune.db") const {
        const Results results(path(file).c_str());
        const Best found(gputune_lookup(results.handle(), "job", "cpu", size.c_str(), flags));
        return found ? std::string(found.match()) + " " + found.text() : "none";
    }

    [[nodiscard]] std::string report(const std::string& size) const {
        const Finished finished = run({"report", "--json", "--set", size});
        return finished.status == 0 ? if_exact(answer_in(Json::parse(finished.out)["tunings"][0]["best"])) : "none";
    }

    void replace(const std::string& file, const std::string& from, const std::string& to) const {
        std::string text = read_file(path(file));
        write(file, text.replace(text.find(from), from.size(), to));
    }
};

} // namespace gputune
