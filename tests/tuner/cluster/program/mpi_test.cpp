#include "tests/tuner/cluster/program/ranks.hpp"

#include <algorithm>
#include <csignal>

namespace gputune {
namespace {

bool was_compiled(const Json& trial) {
    return trial.at("compile_ms") > 0;
}

bool was_reused(const Json& trial) {
    return trial.at("phase") == "reuse";
}

std::multiset<int> each_once(int values) {
    std::multiset<int> all;
    for (int value = 0; value < values; ++value) {
        all.insert(value);
    }
    return all;
}

TEST_CASE("ranks with no file in common compile each configuration once, and survive crashes and hangs") {
    const Sandbox sandbox;
    write_cluster_job(sandbox, 8, 2, 3);
    const Json tuned = Ranks(sandbox, tune_words({"job.yaml", "--device", "cpu", "--timeout", "2s"})).answer();
    CHECK(values_where(tuned, was_compiled) == each_once(8));
    const auto programs_of = [&](const char* rank) {
        return std::distance(fs::directory_iterator(sandbox.path(rank) / "cache/code"), {});
    };
    CHECK(programs_of("rank1") + programs_of("rank2") == 8);
    CHECK(values_where(tuned, [](const Json& trial) { return trial["status"] == "crash"; }) == std::multiset{2});
    CHECK(values_where(tuned, [](const Json& trial) { return trial["status"] == "timeout"; }) == std::multiset{3});
    CHECK(tuned["workers"][0]["visits"] > 0);
    CHECK(tuned["workers"][1]["bias"] > 0);
    CHECK(values_where(tuned, [](const Json& trial) {
              return trial["phase"] == "race" && trial["worker"] != 0;
          }).empty());
    CHECK(!fs::exists(sandbox.path("rank1/gputune.db")));
}

TEST_CASE("a killed run resumes with every finished trial") {
    const Sandbox sandbox;
    write_cluster_job(sandbox, 6, -1, 5);
    Ranks killed(sandbox, tune_words({"job.yaml", "--device", "cpu", "--timeout", "1h"}));
    const std::set<int> shown = killed.await_trials(2);
    killed.signal(0, SIGKILL);
    CHECK(killed.wait() != 0);

    const Json tuned = Ranks(sandbox, tune_words({"job.yaml", "--device", "cpu", "--timeout", "2s"})).answer();
    CHECK(std::ranges::includes(values_where(tuned, was_reused), shown));
    CHECK(tuned["tried"] == 6);
}

TEST_CASE("a rank that goes silent has its trials handed to the other") {
    const Sandbox sandbox;
    write_cluster_job(sandbox, 10);
    Ranks ranks(sandbox, tune_words({"job.yaml", "--device", "cpu", "--rank-timeout", "6s"}));
    static_cast<void>(ranks.await_trials(1));
    // The race was to run on this one.
    ranks.signal(1, SIGSTOP);
    const Json tuned = ranks.answer();
    CHECK_CONTAINS(ranks.log(), "it has been silent for");
    CHECK(tuned["tried"] == 10);
    CHECK(values_where(tuned, [](const Json& trial) { return trial["status"] != "ok"; }).empty());
    CHECK(tuned["trials"].back()["worker"] == 1);
}

TEST_CASE("with the first rank gone, another studies the streams of later cases and gives the verdicts") {
    const Sandbox sandbox;
    sandbox.write("k.cu", "__global__ void k(int* y) { y[blockIdx.x * 32 + threadIdx.x] = 1 + V / 100; }");
    sandbox.write("job.yaml", R"({source: k.cu, kernel: k, parameters: {V: [0, 1]}, constants: {N: 4},
        cases: [{N: 4}, {N: 8}], streams: auto, block: 32, grid: N,
        arguments: [{name: y, type: int32, size: 32 * N, per_block: 32, expect: 1}]})");
    Ranks ranks(sandbox, sandbox.command({"tune", "job.yaml", "--json", "--device", "cpu", "--job-parameters-only"}));
    static_cast<void>(ranks.await_trials(1));
    ranks.signal(1, SIGTERM);
    const Json cases = ranks.answer().at("cases");
    CHECK_CONTAINS(ranks.log(), "Going on without rank 1");
    CHECK_CONTAINS(json_text(cases.at(1).at("notes")), "Stages: upload");
    CHECK_CONTAINS(json_text(cases.at(1).at("best")), "\"verdict\"");
}

TEST_CASE("ranks read every message before they finish") {
    const Sandbox sandbox;
    Ranks ranks(sandbox, Command{.arguments = {UNREAD_PROGRAM}, .directory = sandbox.path()});
    CHECK_MESSAGE(ranks.wait() == 0, ranks.log());
}

TEST_CASE("ranks share a replay, and each configuration costs its compile once") {
    const Sandbox sandbox;
    write_cluster_recording(sandbox, 40);
    const Json tuned = Ranks(sandbox, tune_words({"--replay", "recording.json"})).answer();
    CHECK(values_where(tuned, was_compiled) == each_once(40));
    CHECK(tuned["best"]["config"]["V"] == 7);
    const Json alone = Json::parse(sandbox.run(tune_words({"--replay", "recording.json", "--db", "alone.db"})).out);
    CHECK(tuned["elapsed_ms"].get<double>() < 0.6 * alone["elapsed_ms"].get<double>());
}

TEST_CASE("a replay outlives a rank that is told to stop, and resumes after a kill") {
    const Sandbox sandbox;
    write_cluster_recording(sandbox, 30'000);
    Ranks stopped(sandbox, tune_words({"--replay", "recording.json"}));
    const std::size_t before = stopped.await_trials(20).size();
    stopped.signal(1, SIGTERM);
    const std::set<int> shown = stopped.await_trials(before + 200);
    stopped.signal(0, SIGKILL);
    CHECK(stopped.wait() != 0);

    const Json tuned = Ranks(sandbox, tune_words({"--replay", "recording.json", "--trials", "30"})).answer();
    CHECK(std::ranges::includes(values_where(tuned, was_reused), shown));
}

TEST_CASE("a mistake ends every rank, with one message") {
    const Sandbox sandbox;
    Ranks ranks(sandbox, tune_words({"missing.yaml", "--device", "cpu"}));
    CHECK(ranks.wait() == 2);
    const std::string log = ranks.log();
    CHECK_CONTAINS(log, "missing.yaml");
    CHECK(log.find("missing.yaml") == log.rfind("missing.yaml"));
}

} // namespace
} // namespace gputune
