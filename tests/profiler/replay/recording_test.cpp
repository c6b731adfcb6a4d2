#include "profiler/base/error.hpp"
#include "profiler/replay/replay.hpp"
#include "tests/support/sandbox.hpp"

#include <doctest/doctest.h>
#include <zlib.h>

#include <algorithm>
#include <random>

using namespace gputune;

namespace {

const std::string cache_file = R"({"device_name": "Card", "kernel_name": "scale", "tune_params_keys": ["B", "T"],
"cache": {
"64,float": {"B": 64, "T": "float", "time": 2.0, "times": [3.0, 1.0, 2.0], "compile_time": 100},
"32,float": {"B": 32, "T": "float", "time": 5.0, "compile_time": 200},
"64,half": {"B": 64, "T": "half", "time": "CompilationFailedConfig", "compile_time": 50},
"128,half": {"B": 128, "T": "half", "time": "InvalidConfig", "times": [1.0]}
}})";

const std::string t4_file = R"({"metadata": {"timeunit": "miliseconds"}, "results": [
{"configuration": {"B": 64, "U": true}, "times": {"compilation": 7, "runtimes": [2, 4]}, "invalidity": "correct",
 "correctness": 1, "measurements": [{"name": "time", "value": 3.5, "unit": ""}]},
{"configuration": {"U": false, "B": 64.0}, "times": {"compilation": 8, "runtimes": [1]}, "invalidity": "runtime",
 "correctness": 1, "measurements": [{"name": "time", "value": "RuntimeFailedConfig", "unit": ""}]}
]})";

std::string replaced(std::string text, const std::string& old_part, const std::string& new_part) {
    REQUIRE(text.find(old_part) != std::string::npos);
    return text.replace(text.find(old_part), old_part.size(), new_part);
}

Recording read_text(const std::string& text) {
    const Sandbox sandbox;
    return read_recording(sandbox.write("made.json", text));
}

std::string gzipped(const std::string& text, int repeats = 1) {
    const Sandbox sandbox;
    gzFile file = gzopen(sandbox.path("file.gz").c_str(), "wb");
    gzwrite(file, text.data(), text.size());
    gzclose(file);
    std::string members;
    for (const std::string member = read_file(sandbox.path("file.gz")); repeats > 0; --repeats) {
        members += member;
    }
    return members;
}

std::string refusal(const std::string& text) {
    try {
        read_text(text);
    } catch (const InputError& error) {
        CHECK_CONTAINS(error.what(), "made.json");
        return error.what();
    }
    return "it was read";
}

Config config_of(std::int64_t block, const std::string& type) {
    return {{"B", block}, {"T", type}};
}

Trial visit(Replay& replay, const Config& config, int samples) {
    replay.submit({config, {.min_samples = samples, .max_samples = samples, .budget_ms = 0}});
    return replay.next();
}

} // namespace

TEST_CASE("a cache file is read into sorted rows") {
    const Recording recording = read_text(cache_file);
    CHECK(recording.kernel == "scale");
    CHECK(recording.device.name == "Card (recorded)");
    CHECK(recording.configs() ==
          std::vector{config_of(32, "float"), config_of(64, "float"), config_of(64, "half"), config_of(128, "half")});
    CHECK(recording.rows[0].launches_ms == std::vector{5.0});
    CHECK(recording.rows[1].launches_ms == std::vector{3.0, 1.0, 2.0});
    CHECK(recording.rows[2].status == Status::compile);
    CHECK(recording.rows[3].status == Status::limits);
    CHECK(!recording.find(config_of(32, "half")));
    CHECK(read_text(replaced(cache_file, "5.0", "1e20")).rows[0].status == Status::crash);
}

TEST_CASE("gzip, a byte-order mark, CRLF and quoted numbers change nothing") {
    const Recording plain = read_text(cache_file);
    CHECK(read_text(gzipped(cache_file)).fingerprint == plain.fingerprint);
    CHECK(read_text("\xef\xbb\xbf" + cache_file).fingerprint == plain.fingerprint);
    const Recording untidy = read_text(replaced(replaced(cache_file, "\n", "\r\n\t"), "5.0", "\"5e0\""));
    CHECK(untidy.fingerprint != plain.fingerprint);
    CHECK(untidy.rows[0].launches_ms == std::vector{5.0});
}

TEST_CASE("a quoted number is a number, in a parameter as in a time") {
    for (const std::string spelt : {R"("64")", R"("64.0")", "6.4e1"}) {
        CHECK_MESSAGE(read_text(replaced(cache_file, "\"B\": 64", "\"B\": " + spelt)).configs() ==
                          read_text(cache_file).configs(),
                      spelt);
    }
    for (const std::string spelt : {R"("64")", R"("0x40")", R"("6.4e1")", R"(" 6_4 ")"}) {
        CHECK(read_text(replaced(cache_file, "5.0", spelt)).rows[0].launches_ms == std::vector{64.0});
    }
    for (const std::string name : {"1_16", "1.10", "007", "0x40"}) {
        CHECK(read_text(replaced(cache_file, "\"T\": \"float\"", "\"T\": \"" + name + "\"")).find(config_of(64, name)));
    }
    CHECK(read_text(replaced(cache_file, "\"T\": \"float\"", "\"T\": \"0.5f\"")).find(config_of(64, "0.5f")));
}

TEST_CASE("a cache file is read as Kernel Tuner leaves it: open, or with Python's NaN and Infinity") {
    const Recording plain = read_text(cache_file);
    CHECK(plain.device.notes.empty());
    for (const std::string end : {",", ",\r\n", ""}) {
        const Recording open = read_text(replaced(cache_file, "\n}}", end));
        CHECK(open.configs() == plain.configs());
        CHECK_CONTAINS(open.device.notes.at(0), "It holds 4 configurations");
    }
    CHECK_CONTAINS(refusal(cache_file.substr(0, cache_file.find("\n\"64"))), "no configuration is recorded");
    CHECK_CONTAINS(refusal(replaced(t4_file, "\n]}", ",")), "cut short");

    const Recording odd = read_text(replaced(
        replaced(replaced(cache_file, "\"time\": 2.0", R"("W": NaN, "dB": -Infinity, "time": 2.0)"), "5.0", "Infinity"),
        "Card", R"(\" NaN)"));
    CHECK(odd.device.name == "\" NaN (recorded)");
    CHECK(odd.rows[0].status == Status::crash);
    CHECK(odd.rows[1].launches_ms == plain.rows[1].launches_ms);
}

TEST_CASE("T4 results are judged by their invalidity, in their own unit") {
    const Recording recording = read_text(t4_file);
    REQUIRE(recording.rows.size() == 2);
    CHECK(recording.kernel == "made");
    CHECK(recording.parameters[0].values == std::vector<Value>{64});
    CHECK(recording.rows[0].status == Status::crash);
    CHECK(recording.rows[1].launches_ms == std::vector{2.0, 4.0});
    CHECK(recording.rows[1].time_ms == 3.5);
    CHECK(recording.rows[1].compile_ms == 7);

    const Recording ktt = read_text(R"({"results": [{"configuration": {"B": 1}, "invalidity": "correct",
        "times": {"compilation_time": 9000, "runtimes": [250]},
        "measurements": [{"name": "TotalDuration", "value": 250, "unit": "Microseconds"}]}]})");
    CHECK(ktt.rows[0].launches_ms == std::vector{0.25});
    CHECK(ktt.rows[0].compile_ms == 9);
}

TEST_CASE("a configuration that is recorded twice keeps all its launches, unless it was once wrong") {
    const std::string twice = replaced(t4_file, "false", "true");
    CHECK(read_text(replaced(twice, "\"runtime\"", "\"correctness\"")).rows.at(0).status == Status::wrong);
    const Recording both =
        read_text(replaced(replaced(twice, "\"runtime\"", "\"correct\""), "\"RuntimeFailedConfig\"", "1"));
    REQUIRE(both.rows.size() == 1);
    CHECK(both.rows[0].launches_ms == std::vector{2.0, 4.0, 1.0});
}

TEST_CASE("damage is refused with its place and cause") {
    CHECK_CONTAINS(refusal(""), "empty");
    CHECK_CONTAINS(refusal(cache_file.substr(0, 150)), "line 3, column");
    CHECK_CONTAINS(refusal(cache_file.substr(0, 150)), "cut short");
    CHECK_CONTAINS(refusal(replaced(cache_file, "5.0", "None")), "line 4, column 45: not JSON");
    CHECK_CONTAINS(refusal(replaced(cache_file, "5.0", "\"5,0\"")), "'time' holds \"5,0\", which is not a time");
    CHECK_CONTAINS(refusal(replaced(cache_file, "5.0", "5.0, \"time\": 1")),
                   "cache[\"32,float\"]: duplicate key 'time'");
    CHECK_CONTAINS(refusal(replaced(t4_file, "\"U\": false", "\"B\": 1")), "results[1]: duplicate key 'B'");
    CHECK_CONTAINS(refusal(replaced(t4_file, "\n]}", "], \"results\": []}")), "duplicate key 'results'");
    CHECK_CONTAINS(refusal(replaced(t4_file, R"([{"name": "time", "value": 3.5, "unit": ""}])", "{}")),
                   "'measurements' is not a list");
    CHECK_CONTAINS(refusal(replaced(cache_file, "\"B\": 32, ", "")),
                   "cache[\"32,float\"]: the parameter 'B' has no value");
    CHECK_CONTAINS(refusal(replaced(cache_file, "1.0, 2.0", "-1.0, 2.0")), "cache[\"64,float\"]: 'times' holds -1");
    CHECK_CONTAINS(refusal(replaced(cache_file, "\"time\": 5.0, ", "")), "'time' is missing");
    CHECK_CONTAINS(refusal(replaced(cache_file, "tune_params_keys", "keys")), "'tune_params_keys' is missing");
    CHECK_CONTAINS(refusal(replaced(cache_file, "[\"B\", \"T\"]", "[\"B\", \"B\"]")), "'B' is listed twice");
    CHECK_CONTAINS(refusal(replaced(t4_file, "\"runtime\"", "\"odd\"")), "results[1]: the invalidity 'odd'");
    CHECK_CONTAINS(refusal(replaced(t4_file, "miliseconds", "ticks")), "'ticks' is not a unit of time");
    CHECK_CONTAINS(refusal(replaced(t4_file, "\"U\": false", "\"V\": 1, \"U\": 0")), "more parameters");
    CHECK_CONTAINS(refusal(R"({"results": []})"), "no configuration is recorded");
    CHECK_CONTAINS(refusal(R"({"ConfigurationSpace": {}})"), "T1 job");
    CHECK_CONTAINS(refusal("[1, 2]"), "neither");
    CHECK_CONTAINS(refusal("\xff\xfe{"), "UTF-16");
    CHECK_CONTAINS(refusal("version https://git-lfs.github.com/spec/v1\noid sha256:0"), "git lfs pull");
    CHECK_CONTAINS(refusal(gzipped(cache_file).substr(0, 100)), "gzip file is damaged or cut short");
    CHECK_CONTAINS(refusal(gzipped(std::string(1U << 20U, ' '), 4000)), "times its size");
    CHECK_THROWS_WITH_AS(read_recording("/no/such.json"), doctest::Contains("No such file"), InputError);
    CHECK_THROWS_WITH_AS(read_recording("/"), doctest::Contains("directory"), InputError);
}

TEST_CASE("a recording over the limit is refused without being read to its end") {
    const Sandbox sandbox;
    fs::resize_file(sandbox.write("plain.json", "{"), (std::size_t{2} << 30U) + 1);
    CHECK_THROWS_WITH_AS(read_recording(sandbox.path("plain.json")), doctest::Contains("more than 2.00 GiB"),
                         InputError);

    std::mt19937 random(1);
    std::string piece(1U << 20U, ' ');
    std::generate_n(piece.begin(), piece.size() / 20, random);
    // All but its first 64 MiB is a hole, which zlib would take for the end.
    fs::resize_file(sandbox.write("packed.json.gz", gzipped(piece, 64)), std::size_t{200} << 20U);
    CHECK_THROWS_WITH_AS(read_recording(sandbox.path("packed.json.gz")), doctest::Contains("more than 2.00 GiB"),
                         InputError);
}

TEST_CASE("a file with any one byte changed is read or refused, and nothing else") {
    std::mt19937 random(1);
    const Sandbox sandbox;
    int refused = 0;
    for (int round = 0; round < 400; ++round) {
        std::string text = round % 2 == 0 ? cache_file : t4_file;
        text[random() % text.size()] = "\"{}[]:,0-e x"[random() % 12];
        try {
            const Recording recording = read_recording(sandbox.write("changed.json", text));
            CHECK(recording.find(recording.config(0)) == 0U);
        } catch (const InputError&) {
            ++refused;
        }
    }
    CHECK(refused > 100);
}

TEST_CASE("a replay charges one compile, and gives launches in order, wrapping round") {
    const Recording recording = read_text(cache_file);
    Replay replay(recording);
    const Trial first = visit(replay, config_of(64, "float"), 1);
    CHECK(first.samples_ms == std::vector{3.0});
    CHECK(replay.elapsed_ms() == 103);
    const Trial second = visit(replay, config_of(64, "float"), 2);
    CHECK(second.samples_ms == std::vector{2.0, 3.0});
    CHECK(second.launches == 3);
    CHECK(second.compile_ms == 0);
    CHECK(replay.elapsed_ms() == 109);

    const Trial failed = visit(replay, config_of(64, "half"), 3);
    CHECK(failed.status == Status::compile);
    CHECK(failed.launches == 0);
    CHECK_CONTAINS(failed.reason, "CompilationFailedConfig");
    CHECK(replay.elapsed_ms() == 159);
    CHECK_THROWS_AS(replay.submit({config_of(1, "float")}), InputError);
}

TEST_CASE("simulated workers overlap, and their visits end in the order of the clock") {
    const Recording recording = read_text(cache_file);
    Replay replay(recording, 2);
    CHECK(replay.capacity() == 2);
    replay.submit({config_of(32, "float"), {.min_samples = 1, .budget_ms = 0}});
    replay.submit({config_of(64, "half")});
    CHECK(replay.next().status == Status::compile);
    CHECK(visit(replay, config_of(64, "float"), 1).device == 1);
    CHECK(replay.elapsed_ms() == 153);
    CHECK(replay.next().time_ms == 5);
    CHECK(replay.elapsed_ms() == 205);
}
