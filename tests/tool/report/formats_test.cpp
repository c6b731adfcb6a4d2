#include "profiler/base/text.hpp"
#include "tests/tool/report/sample_store.hpp"
#include "tool/output/escape.hpp"
#include "tuner/engine/report/report.hpp"

#include <doctest/doctest.h>
#include <nlohmann/json.hpp>

#include <random>

namespace gputune {
namespace {

using samples::FilledStore;

std::vector<std::vector<std::string>> read_csv(std::string_view text) {
    std::vector<std::vector<std::string>> rows = {{""}};
    bool quoted = false;
    for (std::size_t at = 0; at < text.size(); ++at) {
        if (quoted && text.substr(at, 2) == "\"\"") {
            rows.back().back() += text[at++];
        } else if (text[at] == '"') {
            quoted = !quoted;
        } else if (!quoted && text[at] == ',') {
            rows.back().emplace_back();
        } else if (!quoted && text[at] == '\n') {
            rows.push_back({""});
        } else {
            rows.back().back() += text[at];
        }
    }
    rows.pop_back();
    return rows;
}

TEST_CASE_FIXTURE(FilledStore, "text") {
    const std::string text = box.run({"report", "matmul"}).out;
    CHECK_CONTAINS(text, "matmul (N=1024) on Sample GPU");
    CHECK_CONTAINS(text, "TILE=32 UNROLL=4 IDLE=0");
    CHECK_CONTAINS(text, "2.00x (95%: 1.90 to 2.10)");
    CHECK_CONTAINS(text, "24 of 24 configurations, in 25 trials");
    CHECK_CONTAINS(text, "fedcba98+");
    CHECK_CONTAINS(text, "compute (estimate)");
    CHECK(text.find("Other") == std::string::npos);

    const std::string all = box.run({"report"}).out;
    CHECK_CONTAINS(all, samples::hostile_job);
    CHECK(all.find('\033') == std::string::npos);
}

TEST_CASE_FIXTURE(FilledStore, "JSON") {
    const Json report = box.json({"report"});
    CHECK(report["schema"] == 1);
    const Json& matmul = report["tunings"][0];
    CHECK(matmul["best"]["time_ms"] == 1.25);
    CHECK(matmul["trials"] ==
          Json::parse(R"({"total":25,"ok":23,"wrong":2,"compile":0,"limits":0,"crash":0,"timeout":0})"));
    CHECK(matmul["history"][0]["time_ms"] == 3);
    CHECK(matmul["search"]["configurations"][0]["config"] == matmul["best"]["config"]);
    CHECK(matmul["search"]["configurations"][0]["visits"] == 2);
    CHECK(matmul["search"]["failures"].size() == 1);
    CHECK(matmul["search"]["failures"][0]["configurations"] == 2);
    CHECK(matmul["search"]["importance"][0]["parameter"] == "TILE");
    CHECK(matmul["search"]["importance"][2]["share"] < 0.01);
    CHECK(report["tunings"][1]["job"] == samples::hostile_job);
    CHECK(report["profiles"][1]["kernels"][0]["name"] == samples::hostile_kernel);
}

TEST_CASE_FIXTURE(FilledStore, "Markdown") {
    const std::string text = box.run({"report", "--format", "markdown"}).out;
    CHECK_CONTAINS(text, "| job | size | device | best |");
    CHECK_CONTAINS(text, R"(=cmd\|'/C calc'!A0 "q", \</script\>)");
    CHECK_CONTAINS(text, R"(\<b\>\*x\*\</b\>)");
    for (std::size_t at = 0; (at = text.find_first_of("<`\033", at + 1)) != std::string::npos;) {
        CHECK(text[at - 1] == '\\');
    }
    CHECK(markdown_text("block_size_x _y_") == R"(block_size_x \_y\_)");
}

TEST_CASE_FIXTURE(FilledStore, "CSV") {
    REQUIRE(box.run({"report", "-o", "trials.csv"}).status == 0);
    const auto rows = read_csv(read_file(box.path("trials.csv")));
    REQUIRE(rows.size() == 1 + 2 + 1 + 25);
    CHECK(join(rows[0], " ") ==
          "job size device commit run status time_ms score launches compile_ms reason '+T BLOCK TILE UNROLL IDLE");
    CHECK(rows[1][0] == "'" + samples::hostile_job);
    CHECK(rows[1][11] == "'" + samples::hostile_token);
    CHECK(rows[2][10] == "'" + samples::hostile_reason);
    CHECK((rows[2][6].empty() && rows[2][11] == "-3"));
    CHECK(join(rows.back(), "|") == "matmul|N=1024|Sample GPU|fedcba987654+|3|ok|1.25|1.25|5|40||||32|4|0");
}

TEST_CASE("any text is one CSV field that is no formula") {
    std::mt19937 random(3);
    for (int round = 0; round < 2000; ++round) {
        std::string text(random() % 6, ' ');
        std::ranges::generate(text, [&] { return "a=+-@\",; \t\r\n"[random() % 12]; });
        std::string line;
        append_csv_text(line, text);
        const auto rows = read_csv(line + ",end\n");
        REQUIRE((rows.size() == 1 && rows[0].size() == 2));
        REQUIRE((rows[0][0] == text || rows[0][0] == "'" + text));
        REQUIRE(trim(rows[0][0]).find_first_of("=+-@") != 0);
    }
}

TEST_CASE_FIXTURE(FilledStore, "T4 goes round through a replay") {
    REQUIRE(box.run({"report", "--format", "t4", "--job", "matmul", "-o", "matmul.json"}).status == 0);
    const Json results = Json::parse(read_file(box.path("matmul.json")))["results"];
    REQUIRE(results.size() == 24);
    CHECK(results.back()["times"]["runtimes"].size() == 6);
    CHECK(results[21]["invalidity"] == "correctness");

    const Json tuned = box.json({"tune", "--replay", "matmul.json", "--strategy", "exhaustive", "--db", "replayed.db"});
    CHECK(tuned["space"]["valid"] == 24);
    CHECK((tuned["best"]["config"]["TILE"] == 32 && tuned["best"]["config"]["UNROLL"] == 4));
    CHECK(tuned["best"]["time_ms"].get<double>() == doctest::Approx(1.25).epsilon(0.02));
    CHECK(box.json({"report", "--db", "replayed.db"})["tunings"][0]["trials"]["wrong"] == 2);

    const Json hostile = Json::parse(box.run({"report", "--format", "t4", "--device", "other"}).out);
    CHECK(hostile["metadata"]["kernel_name"] == samples::hostile_job);
    const Finished both = box.run({"report", "--format", "t4"});
    CHECK(both.status == 2);
    CHECK_CONTAINS(both.err, "matmul (N=1024) on Sample GPU");
}

TEST_CASE_FIXTURE(FilledStore, "filters") {
    const auto tunings = [&](std::vector<std::string> words) {
        words.insert(words.begin(), "report");
        return box.json(std::move(words))["tunings"].size();
    };
    CHECK(tunings({"--device", "cuda:0"}) == 2);
    CHECK(tunings({"--device", "sample"}) == 1);
    CHECK(tunings({"--set", "N=2**10"}) == 1);
    CHECK(tunings({"--job", "blas::axpy"}) == 1);
    CHECK(tunings({"--job", samples::hostile_kernel}) == 1);
    CHECK(tunings({"--job", samples::hostile_job}) == 1);
    CHECK(tunings({example_job("matmul.yaml")}) == 1);
    for (const char* flag : {"--job", "--device"}) {
        const Finished none = box.run({"report", flag, "' OR 1 --", "-o", "none.txt"});
        CHECK(none.status == 1);
        CHECK_CONTAINS(none.err, "matmul (N=1024)");
        CHECK_FALSE(fs::exists(box.path("none.txt")));
    }
}

TEST_CASE_FIXTURE(FilledStore, "a report changes no store") {
    const std::string before = read_file(box.path("gputune.db"));
    CHECK(box.run({"report", "-o", "./gputune.db"}).status == 2);
    CHECK(box.run({"report", "-o", "/dev/full"}).status == 3);
    CHECK((read_file(box.path("gputune.db")) == before));
    CHECK(box.run({"report", "--db", "absent.db"}).status == 2);
    CHECK_FALSE(fs::exists(box.path("absent.db")));
    CHECK(box.run({"report", "--db", box.write("junk.db", "junk")}).status == 3);
}

TEST_CASE_FIXTURE(FilledStore,
                  "no command writes over a store, a job or a workload, though it does over its own output") {
    box.write("job.yaml", read_file(example_job("saxpy.yaml")));
    box.write("work.yaml", "tasks: [{job: job.yaml}]");
    for (const std::string victim : {"gputune.db", "job.yaml", "work.yaml"}) {
        const std::string before = read_file(box.path(victim));
        for (std::vector<std::string> words :
             std::vector<std::vector<std::string>>{{"report", "-o"},
                                                   {"profile", "job.yaml", "-o"},
                                                   {"profile", "--trace"},
                                                   {"run", "job.yaml", "--trace"},
                                                   {"schedule", "work.yaml", "--trace"},
                                                   {"best", "job.yaml", "-o"},
                                                   {"best", "job.yaml", "--depfile"},
                                                   {"check", "job.yaml", "--junit"},
                                                   {"check", "job.yaml", "--markdown"}}) {
            words.push_back(victim);
            const Finished refused = box.run(words);
            CHECK(refused.status == 2);
            CHECK_CONTAINS(refused.err, "would write over");
        }
        CHECK((read_file(box.path(victim)) == before));
    }
    for (int round = 0; round < 2; ++round) {
        CHECK(box.run({"report", "-o", "report.json"}).status == 0);
    }
}

TEST_CASE("a large search keeps its best, its records and its counts") {
    const Sandbox box;
    const Store store = Store::open_to_write(box.path("gputune.db"));
    Run run(store, samples::context(), samples::spec());
    store.connection().transaction([&] {
        for (int index = 0; index < 3000; ++index) {
            run.add(index % 3 == 2 ? samples::failed(samples::block(index), Status::limits)
                                   : samples::timed(samples::block(index), 1 + (index * 7919 + 1500) % 3000),
                    0);
        }
        run.add(samples::failed(samples::block(1500), Status::wrong), 0);
    });
    const SearchDetail detail = gather_detail(store, 1, std::nullopt, 100);
    CHECK(detail.tried == 3000);
    CHECK(detail.configurations.size() < 150);
    CHECK(detail.failures.at(0).configurations == 1000);
    // BLOCK=1500 took 1 ms, and was then found wrong. Every third time belongs to one that failed.
    CHECK(detail.configurations.at(0).trial.time_ms == 3);
    CHECK(detail.configurations.at(1).trial.time_ms == 4);
    CHECK(std::ranges::count(detail.configurations, 1, &TriedConfig::order) == 1);
}

TEST_CASE("a parameter gets no credit for being tried together with one that matters") {
    std::vector<Config> configs;
    std::vector<TimedConfig> timed;
    configs.reserve(200);
    for (int index = 0; index < 200; ++index) {
        const int real = index % 2;
        configs.push_back({{"FOLLOWER", index % 20 < 4 ? 1 - real : real}, {"REAL", real}, {"FIXED", 7}});
        timed.push_back({&configs.back(), real == 1 ? 1.0 : 4.0});
    }
    const std::vector<Importance> shares = parameter_importance(timed);
    REQUIRE(shares.size() == 2);
    CHECK((shares[0].parameter == "REAL" && shares[0].share > 0.99));
}

} // namespace
} // namespace gputune
