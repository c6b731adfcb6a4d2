#include "tests/support/sandbox.hpp"

#include <doctest/doctest.h>
#include <gputune/gputune.hpp>
#include <nlohmann/json.hpp>

namespace gputune {
namespace {

TEST_CASE("a tuned winner reaches best, a lock, the library and a report, until its source is edited") {
    const Sandbox box;
    const fs::path example = install_prefix() / "share/gputune/example";
    const std::string source = read_file(example / "scale.cu");
    const std::string job = box.write("Zoë's 核 dir/scale.yaml", read_file(example / "scale.yaml"));
    box.write("Zoë's 核 dir/scale.cu", source);
    const std::string store = box.path("Zoë's 核 dir/results.db");
    const auto ask = [&](std::vector<std::string> words, int status = 0, const std::string& size = "N=65536") {
        words.insert(words.end(), {job, "--device", test_device(), "--db", store, "--set", size});
        return box.json(std::move(words), status);
    };
    const auto in_library = [&] {
        const Results results(store.c_str());
        const Best best = results.exact("scale", "N=65536", test_device().c_str());
        return best ? std::to_string(best.launch()->block[0]) : gputune_error();
    };

    CHECK(ask({"best"}, 1)["match"].is_null());
    CHECK_FALSE(fs::exists(store));
    const Json config = ask({"tune", "--trials", "3"})["best"]["config"];
    const Json best = ask({"best"});
    CHECK((best["match"] == "exact" && best["config"] == config));
    CHECK(in_library() == config["BLOCK"].dump());
    CHECK(ask({"report"})["tunings"][0]["best"]["config"] == config);
    CHECK(ask({"best", "--lock"})["entries"][0]["config"] == config);
    CHECK(ask({"best", "--from-lock"})["config"]["ITEMS"] == config["ITEMS"]);
    CHECK(ask({"best"}, 1, "N=5000")["match"] == "other_size");

    box.write("Zoë's 核 dir/scale.cu", source + "struct Edited;\n");
    CHECK(ask({"best"}, 1)["match"] == "stale");
    CHECK(ask({"best", "--nearest"})["config"] == config);
    CHECK_CONTAINS(in_library(), "stale");
}

} // namespace
} // namespace gputune
