// What the built program refuses before it needs a device.

#include "profiler/base/machine.hpp"
#include "profiler/base/text.hpp"
#include "tests/support/sandbox.hpp"

#include <doctest/doctest.h>
#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <set>

namespace gputune {
namespace {

const std::string small_job = "source: k.cu\nkernel: k\nblock: [1]\ngrid: [1]\n";

class Refuser : public Sandbox {
public:
    Refuser() {
        write("k.cu", "__global__ void k() {}\n");
        write("job.yaml", small_job);
    }

    [[nodiscard]] std::string refusal(const std::vector<std::string>& words) const {
        const Finished finished = run(words);
        CHECK_MESSAGE(finished.status == 2, finished.err);
        return finished.err;
    }

    /// A file of zeros that takes no room.
    void write_hole(const std::string& name, std::uintmax_t bytes) const { fs::resize_file(write(name, ""), bytes); }
};

std::string repeated(const std::string& pattern, int count) {
    std::string text;
    for (int number = 1; number <= count; ++number) {
        text += fmt::format(fmt::runtime(pattern), number, number - 1);
    }
    return text;
}

std::string t1_with(const std::string& parameters, const std::string& condition = "1") {
    return R"({"ConfigurationSpace": {"TuningParameters": [)" + parameters + R"(], "Conditions": [{"Expression": ")" +
           condition + "\"}]}}";
}

TEST_CASE_FIXTURE(Refuser, "every kind of file has a largest size") {
    for (const char* name : {"big.yaml", "big.json", "job.lock", "k.cu"}) {
        write_hole(name, std::uintmax_t{3} << 30U);
    }
    CHECK_CONTAINS(refusal({"tune", "big.yaml", "--dry-run"}), "big.yaml is larger than the limit of 256 KiB");
    CHECK_CONTAINS(refusal({"tune", "big.json", "--dry-run"}), "big.json is larger than the limit of 256 KiB");
    CHECK_CONTAINS(refusal({"schedule", "big.yaml"}), "big.yaml is larger than the limit of 1.00 MiB");
    CHECK_CONTAINS(refusal({"best", "job.yaml", "--from-lock"}), "job.lock is larger than the limit of 16.0 MiB");
    CHECK_CONTAINS(refusal({"tune", "--replay", "big.json"}), "big.json holds more than 2.00 GiB");
    CHECK_CONTAINS(refusal({"init", "k.cu"}), "past the limit of 64.0 MiB");
}

TEST_CASE_FIXTURE(Refuser, "a data file that is larger than memory is refused before it is read") {
    write("job.yaml", small_job + "arguments: [{name: x, type: float, fill: {file: x.bin}}]\n");
    write("job.lock", R"({"gputune_lock": 1, "entries": []})");
    write_hole("x.bin", 2 * memory_room().total);
    CHECK_CONTAINS(refusal({"best", "job.yaml", "--from-lock"}),
                   "job.yaml:5: x.bin takes " + format_bytes(2 * memory_room().total));
}

TEST_CASE_FIXTURE(Refuser, "aliases and nesting are limited in jobs, workloads, T1 files and locks") {
    const std::string aliases = "{x-0: &a0 [1, 1], " + repeated("x-{0}: &a{0} [*a{1}, *a{1}, *a{1}], ", 30) + "}";
    const std::string nested = "{\"a\": " + std::string(5000, '[') + std::string(5000, ']') + "}";
    for (const auto& [text, cause] :
         {std::pair(aliases, "past the limit of 32.0 MiB"), {nested, "limit of 64 levels"}}) {
        CHECK_CONTAINS(refusal({"tune", write("a.yaml", text), "--dry-run"}), cause);
        CHECK_CONTAINS(refusal({"tune", write("a.json", text), "--dry-run"}), cause);
        CHECK_CONTAINS(refusal({"schedule", "a.yaml"}), cause);
    }
    CHECK_CONTAINS(refusal({"schedule", write("a.yaml", std::string(1'000'000, '['))}), "a.yaml: this is nested past");
    write("job.lock", nested);
    CHECK_CONTAINS(refusal({"best", "job.yaml", "--from-lock"}), "nested more than 16 deep");
}

TEST_CASE_FIXTURE(Refuser, "expressions and lists are limited in jobs, workloads and T1 files") {
    const std::string deep = std::string(200, '(') + "1" + std::string(200, ')');
    const std::string lists = "[" + repeated("\"range(60000)\", ", 5000) + "1]";
    const auto tuned = [&](const std::string& name, const std::string& text) {
        return refusal({"tune", write(name, text), "--dry-run"});
    };
    CHECK_CONTAINS(tuned("a.yaml", small_job + "constraints: " + deep), "nested more than 100 deep");
    CHECK_CONTAINS(tuned("a.json", t1_with("", deep)), "nested more than 100 deep");
    CHECK_CONTAINS(refusal({"schedule", write("a.yaml", "tasks: {job: job.yaml, count: " + deep + "}")}),
                   "nested more than 100 deep");
    CHECK_CONTAINS(tuned("a.yaml", small_job + "parameters: {P: " + lists + "}"),
                   "more values than the limit of 65535");
    CHECK_CONTAINS(tuned("a.json", t1_with(R"({"Name": "P", "Values": )" + lists + "}")),
                   "more values than the limit of 65535");
    CHECK_CONTAINS(tuned("a.json", t1_with(repeated(R"({{"Name": "P{0}", "Values": "[1]"}},)", 257))),
                   "these parameters are more than the limit of 256");
}

TEST_CASE_FIXTURE(Refuser, "a workload's numbers may be spelt in any way, and --set reaches the constants of cases") {
    for (const std::string count : {"1e6", "1_000_000", "0xf4240", "'1000000'", "*many"}) {
        write("w.yaml", "\xef\xbb\xbfx-n: &many 1000000\r\ntasks:\t{job: job.yaml, count: " + count + "}\r\n");
        CHECK_CONTAINS(refusal({"schedule", "w.yaml"}), "w.yaml:2: 'count' is 1000000, and must be from 1 to 100000");
    }
    write("job.yaml", small_job + "cases: [{M: 1}]\n");
    CHECK_CONTAINS(refusal({"schedule", write("w.yaml", "tasks: {job: job.yaml}"), "--set", "M=2 +"}),
                   "--set M: in `2 +`");
}

TEST_CASE_FIXTURE(Refuser, "a file of results is not taken for a job") {
    CHECK_CONTAINS(refusal({"tune", write("t4.json", R"({"results": []})")}), "gputune tune --replay");
}

TEST_CASE_FIXTURE(Refuser, "a flag means what it appears to, or is refused") {
    write("cache.json",
          R"({"tune_params_keys": ["B"], "cache": {)" + repeated(R"("{0}": {{"B": {0}, "time": {0}}},)", 30));
    for (const std::string count : {"010", "1e1", "1_0", "0xa"}) {
        const Json tuned =
            json({"tune", "--replay", "cache.json", "--trials", count, "--db", count + ".db", "--strategy", "random"});
        std::set<int> tried;
        for (const Json& trial : tuned["trials"]) {
            tried.insert(trial["config"]["B"].get<int>());
        }
        CHECK_MESSAGE(tried.size() == 10, count);
    }
    CHECK_CONTAINS(refusal({"tune", "job.yaml", "--trials", "99999999999999999999"}), "fits in 64 bits");
    CHECK_CONTAINS(refusal({"tune", "job.yaml", "--trails", "3"}), "no flag '--trails'; did you mean '--trials'?");
    CHECK_CONTAINS(refusal({"tune", "my", "own", "job.yaml"}), "no use for 'own job.yaml'");
    CHECK_CONTAINS(refusal({"tune", "job.yaml", "--db", ""}), "--db: its value is empty");
}

} // namespace
} // namespace gputune
