#include "tests/tool/best/tuned_job.hpp"
#include "tuner/engine/selection.hpp"

#include "profiler/job/read/load_job.hpp"
#include <doctest/doctest.h>
#include <nlohmann/json.hpp>

namespace gputune {
namespace {

using samples::TunedJob;

TEST_CASE_FIXTURE(TunedJob, "the store's answer says how well it matches") {
    win(128);
    win(32, samples::gpu(), {"N=96"});
    const auto answer = [&](const std::vector<std::string>& sets, const DeviceInfo& device = samples::gpu()) {
        const JobCase job_case(bind_job(load_job(box.path(job), sets), device).front(), device);
        const std::optional<Winner> choice = choose_from_store(job_case, {box.path("gputune.db")});
        return choice ? fmt::format("{} {}", name_of(choice->match), to_string(choice->config.front().value)) : "none";
    };
    CHECK(answer({}) == "exact 128");
    CHECK(answer({"N=96"}) == "exact 32");
    CHECK(answer({"N=2048"}) == "other_size 128");
    // The nearer size's winner breaks the constraint here.
    CHECK(answer({"N=1056"}) == "other_size 32");
    CHECK(answer({"BLOCK=64"}) == "none");
    CHECK(answer({}, samples::gpu("Other GPU")) == "other_device 128");
    DeviceInfo upgraded = samples::gpu();
    upgraded.compiler = "NVRTC 14.0";
    CHECK(answer({}, upgraded) == "stale 128");

    box.write("my jobs/deep.h", "int second;\n");
    CHECK(answer({}) == "stale 128");
    box.write("my jobs/deep.h", "// first\n");
    CHECK(answer({}) == "exact 128");
    box.write(job, std::string(samples::fill_job) + "options: [--use_fast_math]\n");
    CHECK(answer({}) == "stale 128");
}

TEST_CASE_FIXTURE(TunedJob, "a lock answers with no store, device or fixed place") {
    CHECK(best({"--lock"}).status == 1);
    CHECK((!fs::exists(lock) && !fs::exists(box.path("gputune.db"))));
    CHECK(best({"--from-lock"}).status == 1);
    win(128);
    REQUIRE(best({"--lock"}).status == 0);
    fs::remove(box.path("gputune.db"));
    fs::rename(box.path("my jobs"), box.path("moved"));
    job = "moved/fill.yaml";

    const Json answer = box.json({"best", job, "--from-lock"});
    CHECK((answer["schema"] == 1 && answer["match"] == "exact"));
    CHECK(answer["config"] == Json::parse(R"({"BLOCK":128,"TYPE":"unsigned int"})"));
    CHECK(answer["launches"] ==
          Json::parse(R"([{"kernel":"fill<unsigned int>","grid":[8,1,1],"block":[128,1,1],"shared":512}])"));
    CHECK(best({"--from-lock", "--format", "flags"}).out == "-DBLOCK=128 -DTWICE=256\n");
}

TEST_CASE_FIXTURE(TunedJob, "nothing unverified is given out unless it is asked for") {
    win(128);
    REQUIRE(best({"--lock"}).status == 0);
    std::vector<std::string> words = {"best", job, "--from-lock"};
    std::string match;
    SUBCASE("another size") {
        words.insert(words.end(), {"--set", "N=4096"});
        match = "other_size";
    }
    SUBCASE("another device") {
        words.insert(words.end(), {"--device", "A100"});
        match = "other_device";
    }
    SUBCASE("an edited header") {
        box.write("my jobs/deep.h", "int second;\n");
        match = "stale";
    }
    const Json refused = box.json(words, 1);
    CHECK((refused["config"].is_null() && refused["match"] == match));
    for (const char* format : {"flags", "header", "macros"}) {
        std::vector<std::string> formatted = words;
        formatted.insert(formatted.end(), {"--format", format});
        const Finished finished = box.run(formatted);
        CHECK((finished.status == 1 && finished.out.empty()));
        CHECK_CONTAINS(finished.err, "--nearest");
    }
    words.emplace_back("--nearest");
    const Json given = box.json(words);
    CHECK((given["config"]["BLOCK"] == 128 && given["match"] == match && given["time_ms"].is_null()));
    CHECK(given["launches"][0]["grid"][0] == (match == "other_size" ? 32 : 8));
    CHECK(box.json({"best", job, "--from-lock", "--nearest", "--set", "N=96"}, 1)["match"].is_null());
}

TEST_CASE_FIXTURE(TunedJob, "a lock holds every device and case, and keeps a colleague's") {
    box.write(job, std::string(samples::fill_job) + "cases: [{N: 256}, {N: 4096}]\n");
    win(64, samples::gpu("Their GPU"));
    REQUIRE(best({"--lock"}).status == 0);
    fs::remove(box.path("gputune.db"));
    win(128);
    CHECK(box.json({"best", job, "--lock"})["entries"].size() == 4);

    const std::string text = read_file(lock);
    samples::tune(Store::open_to_write(box.path("gputune.db")),
                  JobCase(bind_job(load_job(box.path(job)), samples::gpu()).front(), samples::gpu()).context,
                  {{"BLOCK", 128}, {"TYPE", "unsigned int"}}, 1.01);
    REQUIRE(best({"--lock"}).status == 0);
    CHECK(read_file(lock) == text);

    CHECK(best({"--from-lock"}).status == 2);
    CHECK(box.json({"best", job, "--from-lock", "--device", "their"})["cases"][1]["config"]["BLOCK"] == 64);
    CHECK(best({"--from-lock", "--device", "sample", "--format", "flags"}).status == 2);
    CHECK(best({"--from-lock", "--device", "sample", "--format", "flags", "--set", "N=256"}).status == 0);
    CHECK_CONTAINS(best({"--from-lock", "--device", "sample", "--format", "header"}).out, "namespace N_4096 {");

    box.write("my jobs/deep.h", "int second;\n");
    CHECK(best({"--lock"}).status == 1);
    CHECK(read_file(lock) == text);
    win(32);
    CHECK_CONTAINS(best({"--lock"}).err, "on Their GPU is stale");
}

TEST_CASE_FIXTURE(TunedJob, "an infinite constant is stored and locked, and a header spells it as C++ does") {
    box.write(job, std::string(samples::fill_job) + "cases: [{FLOOR: -.inf, GAP: .nan}]\n");
    win(128);
    REQUIRE(best({"--lock"}).status == 0);
    CHECK_CONTAINS(best({"--from-lock", "--format", "header"}).out, "constexpr double FLOOR = -__builtin_inf();");
}

TEST_CASE_FIXTURE(TunedJob, "a nearest match must fit the device") {
    win(128);
    const auto fits = [&](std::int64_t max_shared, const std::string& size) {
        DeviceInfo small = samples::gpu("Small GPU");
        small.max_shared = max_shared;
        return choose_from_store(JobCase(bind_job(load_job(box.path(job), {size}), small).front(), small),
                                 {box.path("gputune.db")})
            .has_value();
    };
    CHECK(fits(512, "N=2**20"));
    CHECK_FALSE(fits(511, "N=2**20"));
    CHECK_FALSE(fits(512, "N=2**40"));
}

TEST_CASE_FIXTURE(TunedJob, "a lock as people save it") {
    win(128);
    REQUIRE(best({"--lock"}).status == 0);
    std::string windows = "\xef\xbb\xbf";
    for (const char letter : read_file(lock)) {
        windows += letter == '\n' ? "\r\n" : std::string(1, letter);
    }
    write_file(lock, windows);
    CHECK(best({"--from-lock"}).status == 0);
    write_file(lock, std::string{'\xff', '\xfe', '{', 0});
    CHECK_CONTAINS(best({"--from-lock"}).err, "UTF-16");

    for (const auto& [text, cause] : {std::pair("{\n<<<<<<< HEAD\n", "merge conflict"),
                                      {R"({"entries": [{"config": {}, "config": {}}]})", "duplicate key 'config'"},
                                      {R"({"gputune_lock": 3})", "newer gputune"},
                                      {"another tool's lock", "not a gputune lock"},
                                      {R"({"gputune_lock": 1, "entries": [{}]})", "not a gputune lock"}}) {
        write_file(lock, text);
        const Finished finished = best({"--lock"});
        CHECK(finished.status == 2);
        CHECK_CONTAINS(finished.err, cause);
        CHECK(read_file(lock) == text);
    }
}

} // namespace
} // namespace gputune
