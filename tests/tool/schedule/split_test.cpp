#include "db/connection.hpp"
#include "profiler/job/read/load_job.hpp"
#include "profiler/verify/mismatch.hpp"
#include "tests/tool/schedule/rig.hpp"
#include "tuner/engine/run/chosen_job.hpp"
#include "tuner/schedule/split_run.hpp"

using namespace gputune;

namespace {

/// A real device, until it has taken so many turns.
class Mortal : public Executor {
public:
    Mortal(Executor& real, int turns) : real_(real), turns_(turns) {}
    [[nodiscard]] const DeviceInfo& info() const override { return real_.info(); }
    [[nodiscard]] std::size_t compilers() const override { return 1; }
    CompileResult compile(const CompileRequest& request, const std::stop_token& stop) override {
        return real_.compile(request, stop);
    }
    Reply run(const Request& request, const std::stop_token& stop) override {
        Reply reply = real_.run(request, stop);
        // It dies once it has written its part, which must then not count twice.
        if (const auto* turn = std::get_if<TurnRequest>(&request); turn != nullptr && turn->range && --turns_ < 0) {
            throw ExecutorLost("unplugged");
        }
        return reply;
    }

private:
    Executor& real_;
    int turns_;
};

/// A real device, which gets one byte of its download wrong in one turn.
class Careless : public Mortal {
public:
    Careless(Executor& real, int right_turns) : Mortal(real, 1000), right_turns_(right_turns) {}
    Reply run(const Request& request, const std::stop_token& stop) override {
        Reply reply = Mortal::run(request, stop);
        if (const auto* hold = std::get_if<HoldRequest>(&request)) {
            hosts_ = hold->hosts;
        }
        if (const auto* turn = std::get_if<TurnRequest>(&request);
            turn != nullptr && turn->range && right_turns_-- == 0) {
            const Transfer& download = turn->downloads.front();
            hosts_.at(download.host).bytes()[download.offset] ^= std::byte{1};
        }
        return reply;
    }

private:
    int right_turns_;
    std::vector<Blob> hosts_;
};

/// In this process, with the rig's cache.
struct TwoOpenDevices {
    static Devices open_for(const Rig& rig) {
        ::setenv("GPUTUNE_CACHE", rig.path(".cache").c_str(), 1);
        return {two_devices(), {.launch_timeout_ms = 10e3}};
    }
    TwoOpenDevices() = default;
    TwoOpenDevices(const TwoOpenDevices&) = delete;
    TwoOpenDevices& operator=(const TwoOpenDevices&) = delete;
    ~TwoOpenDevices() { ::unsetenv("GPUTUNE_CACHE"); }

    const Rig rig;
    const Environment environment{rig.path("none.db")};
    const Devices devices = open_for(rig);
};

} // namespace

TEST_CASE("a split joins ranges and sums, stores its shares, and starts from them the next time") {
    const Rig rig;
    const Json first = rig.on_two({"run", "smooth.yaml", "--iterations", "4", "-o", "out", "--trace", "trace.json"});
    REQUIRE(first["iterations"].size() == 4);
    CHECK(first["iterations"][0]["shares"][0].get<double>() == doctest::Approx(0.5).epsilon(0.01));
    CHECK((first["reused"] == false && first["iterations"][2]["verified"] == true));
    CHECK(rig.saved("out/total.npy") == std::vector{5 + 1428 * 21 + 10});
    const std::vector<int> y = rig.saved("out/y.npy");
    int wrong = 0;
    for (int i = 1; i < 10000; ++i) {
        wrong += y.at(i) != (i - 1) % 7 + i % 7 + (i + 1) % 7 ? 1 : 0;
    }
    CHECK(wrong == 0);
    CHECK_CONTAINS(read_file(rig.path("trace.json")), "download");

    const auto set_time_over_even = [&](double ratio) {
        Store::open_to_write(rig.path("gputune.db"))
            .connection()
            .execute("UPDATE plans SET time_ms = ? * baseline_ms", {ratio});
    };
    set_time_over_even(0.9);
    const Json second = rig.on_two({"run", "smooth.yaml"});
    CHECK(second["reused"] == true);
    CHECK(second["iterations"][0]["shares"] == first["shares"]);
    CHECK(Json::parse(rig.run({"report", "--format", "json"}).out)["plans"][0]["kind"] == "split");
    set_time_over_even(1.2);
    CHECK(rig.on_two({"run", "smooth.yaml"})["reused"] == false);

    rig.edit("smooth.yaml", ", merge: sum", "");
    CHECK_CONTAINS(rig.refusal({"run", "smooth.yaml"}, two_devices(), 2), "give it `per_block` or `merge`");
    rig.edit("smooth.yaml", "fill: 5", "fill: 5, merge: max");
    CHECK_CONTAINS(rig.refusal({"run", "smooth.yaml"}, two_devices(), 1),
                   "iteration 1 is wrong when it is split: total[0]");
}

TEST_CASE("each row of the allocation example feeds the next, on one device and on two") {
    const Rig rig;
    const std::string job = example_job("allocation.yaml");
    CHECK(rig.on_one({"run", job, "--set", "COLUMNS=1000", "--iterations", "5", "-o", "one"})["verified"] == true);
    const Json split =
        rig.on_two({"run", job, "--set", "COLUMNS=1000", "--iterations", "5", "--verify-every", "3", "-o", "two"});
    CHECK((split["iterations"][1]["verified"] == false && split["iterations"][4]["verified"] == true));
    std::vector<int> best(1000);
    for (int j = 0; j < 1000; ++j) {
        best[j] = static_cast<int>(30 * std::sqrt(j));
    }
    for (int row = 0; row < 5; ++row) {
        for (int j = 999; j >= 0; --j) {
            int most = 0;
            for (int x = 0; x <= j; ++x) {
                most = std::max(most, best[j - x] + static_cast<int>((40 + 7 * row) * std::sqrt(x)) +
                                          (row * 1000 + x) * 7919 % 101);
            }
            best[j] = most;
        }
    }
    CHECK(rig.saved("one/best.npy") == best);
    CHECK(rig.saved("two/best.npy") == best);
    CHECK(rig.saved("two/next_row.npy") == std::vector{5});
}

TEST_CASE_FIXTURE(TwoOpenDevices,
                  "devices in different configurations share the grid, and the share of one that dies is redone") {
    const auto part = [&](std::size_t device, Executor& executor, const std::string& block) {
        const ChosenJob job(bind_job(load_job(rig.path("smooth.yaml"), {block}), executor.info()).front(), executor,
                            environment);
        return SplitDevice{&executor, devices.names[device], std::get<Variant>(job.compile())};
    };
    Mortal mortal(*devices.executors[0], 2);
    const SplitResult result = run_split({part(0, mortal, "BLOCK=64"), part(1, *devices.executors[1], "BLOCK=96")},
                                         {.iterations = 5, .rebalance = false});
    CHECK(result.units == 53);
    CHECK(result.lost == std::vector{devices.names[0]});
    CHECK(result.iterations[2].shares[0] > 0);
    CHECK(result.iterations[3].shares == std::vector{0.0, 1.0});
    CHECK(std::ranges::all_of(result.iterations, &Iteration::verified));

    Mortal other(*devices.executors[1], 1);
    CHECK_THROWS_WITH_AS(run_split({part(0, mortal, "BLOCK=64"), part(1, other, "BLOCK=64")}, {}),
                         doctest::Contains("no device is left"), NegativeAnswer);
}

TEST_CASE_FIXTURE(
    TwoOpenDevices,
    "verifying while the next iteration runs gives the same outputs, and names the iteration that is wrong") {
    for (const Job& job :
         {load_job(rig.path("smooth.yaml")), load_job(example_job("allocation.yaml"), {"COLUMNS=1000"})}) {
        Executor& first = *devices.executors[0];
        const Variant variant =
            std::get<Variant>(ChosenJob(bind_job(job, first.info()).front(), first, environment).compile());
        const auto run = [&](int right_turns, bool meanwhile) {
            Careless second(*devices.executors[1], right_turns);
            return run_split({{&first, "first", variant}, {&second, "second", variant}},
                             {.iterations = 4, .rebalance = false, .verify_meanwhile = meanwhile});
        };
        CHECK(std::ranges::equal(run(4, true).outputs, run(4, false).outputs, same_bytes));
        for (int right_turns = 0; right_turns < 4; ++right_turns) {
            const std::string message = "iteration " + std::to_string(right_turns + 1) + " is wrong";
            CHECK_THROWS_WITH_AS(run(right_turns, true), doctest::Contains(message.c_str()), NegativeAnswer);
        }
    }
}
