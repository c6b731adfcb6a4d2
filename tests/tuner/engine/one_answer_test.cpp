#include "db/connection.hpp"
#include "tests/tuner/engine/interfaces.hpp"

#include <doctest/doctest.h>
#include <fmt/format.h>

#include <random>
#include <set>

using namespace gputune;

namespace {

/// A job under random edits, and a model of it that knows nothing of hashes or stores.
class History : public Interfaces {
public:
    explicit History(unsigned seed) : random_(seed) { write_files(); }

    /// Returns what it did.
    std::string step() {
        const int way = 1 + pick(4);
        const std::string& size = sizes[pick(2)];
        switch (pick(12)) {
        case 8: return edited(rows_ = 3 - rows_, "derived constant");
        case 0: return edited(++comments_, "comment");
        case 1: return edited(version_ = 1 - version_, "source");
        case 2: return edited(tolerance_ = 1 - tolerance_, "tolerance");
        case 3: return edited(ways_.contains(way) ? default_ = way : 0, "default");
        case 4:
        case 5: return edited(way != default_ && ways_.erase(way) == 0 && ways_.insert(way).second ? 1 : 0, "values");
        case 6: return edited(banned_ = way != default_ ? way : 0, "constraint");
        case 7:
            if (!ways_.contains(way) || way == banned_ || default_ == banned_) {
                return "nothing";
            }
            return tuned(size, {"--set", size, "--set", fmt::format("WAY={}", way)});
        default: return tuned(size, {"--set", size});
        }
    }

    /// Whether some search of the job as it is now was won by a value that the job still allows.
    [[nodiscard]] bool has_exact(const std::string& size) const {
        const auto won = winners_.find(state(size));
        return won != winners_.end() &&
               std::ranges::any_of(won->second, [&](int way) { return ways_.contains(way) && way != banned_; });
    }

    /// A report lists every size that was tuned, so it is asked by the constant that tells them apart.
    [[nodiscard]] std::string derived(const std::string& size) const {
        return fmt::format("N={0}*{0}*{1}", size.substr(2), rows_);
    }

    [[nodiscard]] bool allows(const std::string& answer) const {
        const int way = answer.at(answer.find("WAY=") + 4) - '0';
        return ways_.contains(way) && way != banned_;
    }

    static inline const std::array<std::string, 2> sizes = {"W=16", "W=64"};

private:
    int pick(unsigned count) { return static_cast<int>(random_() % count); }
    [[nodiscard]] std::string state(const std::string& size) const {
        return fmt::format("{} {} {} {} {}", size, rows_, version_, tolerance_, default_);
    }

    std::string edited(int /*change*/, const char* what) {
        banned_ = banned_ == default_ ? 0 : banned_;
        write_files();
        return what;
    }

    std::string tuned(const std::string& size, const std::vector<std::string>& words) {
        winners_[state(size)].insert(tune(words)["best"]["config"]["WAY"].get<int>());
        return fmt::format("tune {}", fmt::join(words, " "));
    }

    void write_files() const {
        write("k.cu", fmt::format("// {}\n__global__ void k(const float* x, float* y) {{{}const int i = blockIdx.x * "
                                  "blockDim.x + threadIdx.x; y[i] = x[i] + {}; }}\n",
                                  comments_, std::string(comments_, '\n'), version_ == 0 ? "x[i]" : "1.0f * x[i]"));
        write("job.yaml", fmt::format("# {}\nsource: k.cu\nkernel: k\nconstants: {{W: 16, N: W * W * {}}}\nparameters: "
                                      "{{WAY: [{}]}}\ndefault: {{WAY: {}}}\n"
                                      "constraints: [WAY != {}, N % 2**(WAY + 3) == 0]\ntolerance: 1e-{}\nblock: "
                                      "[2**(WAY + 3)]\ngrid: [N // 2**(WAY + 3)]\narguments:\n"
                                      "  - {{name: x, type: float, size: N, fill: random}}\n  - {{name: y, type: "
                                      "float, size: N, expect: '2 * x[i]'}}\n",
                                      comments_, rows_, fmt::join(ways_, ", "), default_, banned_, 4 + tolerance_));
    }

    std::mt19937 random_;
    int comments_ = 0;
    int version_ = 0;
    int tolerance_ = 0;
    int default_ = 1;
    int banned_ = 0;
    int rows_ = 1;
    std::set<int> ways_ = {1, 2, 3, 4};
    std::map<std::string, std::set<int>> winners_;
};

void check_commands_that_run(const History& history, const std::string& size, const std::string& best) {
    CHECK(History::if_exact(History::answer_in(history.said("run", {"--set", size}))) == best);
    if (best == "none") {
        return;
    }
    history.write("workload.yaml", "tasks: [{job: job.yaml}]");
    CHECK(History::answer_in(
              history.json({"schedule", "workload.yaml", "--device", "cpu", "--set", size})["tasks"][0]) == best);
    const Json checked = history.said("check", {"--set", size, "--save", "latest"})["jobs"][0];
    CHECK("exact " + to_string(config_from_json(checked["now"]["config"])) == best);
}

void check_lock(const History& history, const std::string& size, const std::string& best) {
    CHECK(history.run({"best", "job.yaml", "--lock", "--set", size}).status == (best == "none" ? 1 : 0));
    CHECK(history.best({"--from-lock", "--set", size}) == best);
    CHECK(history.library(size, 0, "job.lock") == best);

    if (best != "none") {
        // This is the command that gputune_use_best runs.
        const std::string macros =
            history.run({"best", "job.yaml", "--from-lock", "--set", size, "--format", "macros"}).out;
        CHECK_CONTAINS(macros, "#define WAY " + best.substr(best.find("WAY=") + 4, 1));
    }
}

/// A job whose winner has been made the one configuration that is wrong, as if it had passed by luck.
class LuckyWinner : public Interfaces {
public:
    LuckyWinner() {
        write("k.cu", "__global__ void k(float* y) { y[threadIdx.x] = WAY == 2 ? 7 : threadIdx.x; }");
        write("job.yaml", "{source: k.cu, kernel: k, constants: {N: 32}, parameters: {WAY: [1, 2]}, block: N, grid: "
                          "1,\n arguments: [{name: y, type: float, size: N, expect: i}]}");
        static_cast<void>(tune());
        Store::open_to_write(path("gputune.db"))
            .connection()
            .script("UPDATE winners SET config = json_set(config, '$.WAY', 2); DELETE FROM trials");
        REQUIRE(run({"best", "job.yaml", "--lock"}).status == 0);
        REQUIRE(library("", 0, "job.lock").starts_with("exact WAY=2"));
    }
};

} // namespace

TEST_CASE("random histories of edits and runs give one answer through every interface") {
    int exact = 0;
    int none = 0;
    for (const unsigned seed : {1, 2, 3}) {
        History history(seed);
        std::string steps;
        for (int step = 0; step < 16; ++step) {
            steps += history.step() + "; ";
            const std::string& size = History::sizes.at(step % 2);
            INFO("seed ", seed, ", at ", size, ", after: ", steps);
            // libgputune cannot read the job's file, so until a command has, it may only refuse what `best` gives.
            const std::string unprompted = history.library(size);
            const std::string reported = history.report(history.derived(size));
            const std::string best = history.best({"--set", size});
            CHECK((unprompted == best || unprompted == "none"));
            CHECK(reported == best);
            CHECK((best != "none") == history.has_exact(size));
            for (const std::string& any :
                 {History::sizes[0], History::sizes[1], std::string("W=32"), std::string("W=4")}) {
                const std::string nearest = history.library(any, GPUTUNE_NEAREST);
                CHECK(nearest == history.best({"--nearest", "--set", any}));
                CHECK((nearest == "none" || history.allows(nearest)));
            }
            CHECK(history.library(size) == best);
            if (step % 3 == 0) {
                // The lock stays, and grows stale with later edits.
                check_lock(history, size, best);
                check_commands_that_run(history, size, best);
            }
            ++(best == "none" ? none : exact);
        }
    }
    CHECK((exact >= 10 && none >= 10));
}

TEST_CASE_FIXTURE(LuckyWinner, "a winner that any command finds wrong is withdrawn everywhere") {
    write("workload.yaml", "tasks: [{job: job.yaml}]");
    std::vector<std::string> words;
    SUBCASE("run") {
        words = {"run", "job.yaml"};
    }
    SUBCASE("profile") {
        words = {"profile", "job.yaml", "--best"};
    }
    SUBCASE("check") {
        words = {"check", "job.yaml", "--save", "now"};
    }
    SUBCASE("schedule") {
        words = {"schedule", "workload.yaml"};
    }
    SUBCASE("tune") {
        words = {"tune", "job.yaml", "--set", "WAY=2", "--no-verdict", "--job-parameters-only"};
    }
    words.insert(words.end(), {"--device", "cpu"});
    const Finished finished = run(words);
    CHECK(finished.status == 1);
    CHECK_CONTAINS(finished.err, "marked as withdrawn");
    CHECK((best({"--nearest"}) == "none" && best({"--from-lock", "--nearest"}) == "none"));
    CHECK((library() == "none" && library("", 0, "job.lock") == "none" && report("N=32") == "none"));

    static_cast<void>(tune());
    REQUIRE(run({"best", "job.yaml", "--lock"}).status == 0);
    CHECK(best({"--from-lock"}).starts_with("exact WAY=1"));
}

TEST_CASE_FIXTURE(LuckyWinner, "a withdrawal passes between a store and a lock that have not met") {
    const std::string unmarked = read_file(path("job.lock"));
    SUBCASE("another store found it") {
        CHECK(run({"run", "job.yaml", "--device", "cpu", "--db", "other.db"}).status == 1);
    }
    SUBCASE("the lock was restored") {
        CHECK(run({"run", "job.yaml", "--device", "cpu"}).status == 1);
        write("job.lock", unmarked);
    }
    CHECK(run({"best", "job.yaml", "--lock"}).status == 1);
    CHECK((best() == "none" && library() == "none" && best({"--from-lock"}) == "none"));
}

TEST_CASE_FIXTURE(Interfaces, "an edit to a data file, or in a project that has moved, ends an exact match") {
    write("first/k.cu", "__global__ void k(float* y) { y[threadIdx.x] *= 2; }");
    write("first/y.bin", "AAAA");
    write("first/job.yaml", "{source: k.cu, kernel: k, block: 1, grid: 1, arguments: [{name: y, type: float, size: 1, "
                            "fill: {file: y.bin}}]}");
    REQUIRE(
        run({"tune", "first/job.yaml", "--device", "cpu", "--no-verdict", "--trials", "1", "--db", "first/gputune.db"})
            .status == 0);
    REQUIRE(run({"best", "first/job.yaml", "--lock", "--db", "first/gputune.db"}).status == 0);
    fs::copy(path("first"), path("second"));
    CHECK(library("", 0, "second/gputune.db").starts_with("exact"));
    SUBCASE("data") {
        write("second/y.bin", "AAAB");
    }
    SUBCASE("source") {
        replace("second/k.cu", "2", "3");
    }
    CHECK((library("", 0, "second/gputune.db") == "none" && library("", 0, "second/job.lock") == "none"));
    CHECK(library("", 0, "first/gputune.db").starts_with("exact"));
}

TEST_CASE_FIXTURE(LuckyWinner, "comments and layout leave a lock as it is, and other edits make it stale") {
    const std::string lock = read_file(path("job.lock"));
    replace("k.cu", "{ y[threadIdx.x] =", "{\r\n  /* a note */ y[ threadIdx.x ]=");
    replace("job.yaml", "{source", "# a note\n\n{source");
    replace("job.yaml", "grid: 1,", "grid: 1, # it's one block");
    CHECK(library("", 0, "job.lock").starts_with("exact"));
    CHECK(library().starts_with("exact"));
    REQUIRE(run({"best", "job.yaml", "--lock"}).status == 0);
    CHECK(read_file(path("job.lock")) == lock);

    SUBCASE("the source") {
        replace("k.cu", "? 7", "? 8");
    }
    SUBCASE("the default") {
        replace("job.yaml", "block: N", "default: {WAY: 2}, block: N");
    }
    SUBCASE("the values") {
        replace("job.yaml", "[1, 2]", "[1, 3]");
    }
    CHECK((best({"--from-lock"}) == "none" && library("", 0, "job.lock") == "none" && library() == "none"));
}

TEST_CASE_FIXTURE(Interfaces, "the store, baseline and lock of 0.1.1 still answer") {
    for (const char* file : {"job.yaml", "k.cu", "job.lock"}) {
        write(file, read_file(test_data("released/0.1.1/") + file));
    }
    // The store is given this machine's processor in place of the one that it was written on.
    const Json here = tune({"--db", "here.db"})["device"];
    write("gputune.db", read_file(test_data("released/0.1.1/store.sqlite")));
    Connection(path("gputune.db"), Access::write)
        .execute("UPDATE devices SET (name, architecture, driver, compiler) = (?, ?, ?, ?)",
                 {here["name"].get<std::string>(), here["architecture"].get<std::string>(),
                  here["driver"].get<std::string>(), here["compiler"].get<std::string>()});
    const std::string stored = read_file(path("gputune.db"));

    const Json entry = Json::parse(read_file(path("job.lock")))["entries"][0];
    const std::string winner = "exact " + to_string(config_from_json(entry["config"]));
    CHECK(best({"--from-lock"}) == winner);
    const Results locked(path("job.lock").c_str());
    CHECK(locked.exact("job", "N=4096", entry["device"].get<std::string>().c_str()).integer("BLOCK", 0) ==
          entry["config"]["BLOCK"]);
    CHECK((best() == winner && library("N=4096") == winner && report("N=4096") == winner));
    CHECK(read_file(path("gputune.db")) == stored);
    CHECK(said("check", {"--against", "v1"})["jobs"][0]["outcome"] == "same");

    SUBCASE("until the default changes") {
        replace("job.yaml", "block:", "default: {BLOCK: 128}\nblock:");
        CHECK((best() == "none" && library("N=4096") == "none" && report("N=4096") == "none"));
        return;
    }
    SUBCASE("also after a comment is edited") {}

    // Once a command has written to them, a comment no longer makes them stale.
    CHECK(said("profile", {}).contains("time_ms"));
    REQUIRE(run({"best", "job.yaml", "--lock"}).status == 0);
    replace("k.cu", "Doubles", "Twice");
    CHECK((best() == winner && library("N=4096") == winner));
    CHECK(answer_in(json({"best", "job.yaml", "--from-lock", "--device", here["name"]})) == winner);
}

TEST_CASE_FIXTURE(
    Interfaces, "a tuning keeps its profile in the report, and the best of all cases has intervals and stored trials") {
    write("k.cu", "__global__ void k(float* y) { y[blockIdx.x * BLOCK + threadIdx.x] += 1; }");
    write("job.yaml",
          "{source: k.cu, kernel: k, cases: [{N: 256}, {N: 4096}], parameters: {BLOCK: [32, 64]}, block: BLOCK,\n "
          "grid: N // BLOCK, arguments: [{name: y, type: float, size: N, fill: random, expect: 'y[i] + 1'}]}");
    const Json overall = json({"tune", "job.yaml", "--device", "cpu", "--job-parameters-only"})["overall"];
    REQUIRE(overall["cases"].size() == 2);
    for (const Json& one : overall["cases"]) {
        CHECK((one["loss_interval"][0] <= one["loss"] && one["loss"] <= one["loss_interval"][1]));
        CHECK((one["interval_ms"][0] < one["time_ms"] && one["time_ms"] < one["interval_ms"][1]));
    }
    CHECK(Store::open_to_read(path("gputune.db"))
              ->connection()
              .integer("SELECT count(DISTINCT context_id || config) FROM runs r JOIN trials ON run_id = r.id WHERE "
                       "strategy = 'overall'") == 4);

    replace("k.cu", "+= 1;", "+= 1.0f;");
    CHECK(said("profile", {}).contains("cases"));
    const Json report = json({"report"});
    for (const Json& tuning : report["tunings"]) {
        CHECK(tuning["best"]["match"] == "stale");
        CHECK(std::ranges::count(report["profiles"], tuning["fingerprint"],
                                 [](const Json& one) { return one["fingerprint"]; }) == 1);
    }
}
