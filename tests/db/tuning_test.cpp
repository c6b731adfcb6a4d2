#include "db/summaries.hpp"
#include "profiler/base/error.hpp"
#include "tests/db/samples.hpp"
#include "tests/support/sandbox.hpp"

#include <doctest/doctest.h>
#include <rapidcheck.h>

#include "tuner/engine/select/rule.hpp"
#include <cmath>

namespace gputune {
namespace {

using samples::block;

struct FreshStore {
    Sandbox box;
    Store store = Store::open_to_write(box.path("gputune.db"));
    Context context = samples::context();

    /// A run of one trial, and what the next run would reuse.
    std::vector<Status> reusable_after(const Trial& trial) {
        Run(store, context, samples::spec()).add(trial, 0);
        std::vector<Status> statuses;
        for (const Trial& reused : reusable_trials(store, context)) {
            statuses.push_back(reused.status);
        }
        return statuses;
    }
};

TEST_CASE_FIXTURE(FreshStore, "any trial comes back as it was stored") {
    const auto round_trip = [&] {
        const auto text = rc::gen::container<std::string>(rc::gen::inRange<char>(1, 127));
        const auto time = rc::gen::map(rc::gen::inRange(1, 1'000'000), [](int steps) { return steps / 7e3; });
        Trial trial = samples::timed(
            {{"A", *rc::gen::arbitrary<std::int64_t>()}, {"B" + *text, *text}, {"C", *time}, {"D", 2.0}}, *time);
        trial.steps = {
            {*text, {*rc::gen::arbitrary<std::int64_t>(), 2, 3}, {4, 5, 6}, 7, {8, 9, 10, 11, 12, 13}, 0.5, *time}};
        trial.identity = *text;
        context.job = *text;
        Run(store, context, samples::spec()).add(trial, 0);

        const Trial back = reusable_trials(store, context).back();
        RC_ASSERT((back.config == trial.config) && back.samples_ms == trial.samples_ms && back.reused);
        RC_ASSERT(back.time_ms == trial.time_ms && back.identity == trial.identity &&
                  back.compile_ms == trial.compile_ms);
        RC_ASSERT(back.steps.at(0).kernel == trial.steps[0].kernel && back.steps[0].grid == trial.steps[0].grid);
        RC_ASSERT(back.steps[0].resources.spill_bytes == 11 && back.steps[0].dynamic_shared == 7);
    };
    const auto result =
        rc::detail::checkTestable(round_trip, rc::detail::TestMetadata{}, rc::detail::TestParams{.seed = 1});
    CHECK(result.is<rc::detail::SuccessResult>());
}

TEST_CASE_FIXTURE(FreshStore, "a crash or timeout is tried once more, and then believed") {
    using Statuses = std::vector<Status>;
    CHECK(reusable_after(samples::failed(block(32), Status::crash)).empty());
    SUBCASE("it fails again") {
        CHECK(
            (reusable_after(samples::failed(block(32), Status::timeout)) == Statuses{Status::crash, Status::timeout}));
    }
    SUBCASE("it was chance") {
        CHECK((reusable_after(samples::timed(block(32), 1)) == Statuses{Status::ok}));
    }
    SUBCASE("other failures need no second try") {
        CHECK((reusable_after(samples::failed(block(64), Status::compile)) == Statuses{Status::compile}));
    }
}

TEST_CASE_FIXTURE(FreshStore, "a failure is tried again by its cause, whatever its message says") {
    const auto is_reused = [&](Status status, Cause cause, double timeout_now_ms = 1000) {
        context.fingerprint += "+";
        RunSpec asked = samples::spec();
        asked.timeout_ms = 1000;
        Trial trial = samples::failed(block(32), status, "header not found, out of memory");
        trial.cause = cause;
        Run run(store, context, asked);
        run.add(trial, 0);
        run.add(trial, 1);
        const std::vector<Trial> reused = reusable_trials(store, context, timeout_now_ms);
        return !reused.empty() && reused.front().cause == cause;
    };
    CHECK(is_reused(Status::compile, Cause::rejected_by_source));
    CHECK(is_reused(Status::limits, Cause::configuration));
    CHECK(is_reused(Status::wrong, Cause::differs_from_reference));
    CHECK(is_reused(Status::timeout, Cause::launch_timeout));
    CHECK_FALSE(is_reused(Status::timeout, Cause::launch_timeout, 2000));
    CHECK_FALSE(is_reused(Status::compile, Cause::missing_file));
    CHECK_FALSE(is_reused(Status::compile, Cause::toolchain));
    CHECK_FALSE(is_reused(Status::limits, Cause::out_of_memory));
    CHECK_FALSE(is_reused(Status::compile, Cause::unknown));
}

TEST_CASE_FIXTURE(FreshStore, "another toolchain, architecture or job is no exact hit, but history still links") {
    samples::tune(store, context, block(64));
    REQUIRE(reusable_trials(store, context).size() == 1);
    Context changed = context;
    SUBCASE("compiler") {
        changed.device.compiler = "NVRTC 13.1";
    }
    SUBCASE("architecture") {
        changed.device.architecture = "sm_90a";
    }
    SUBCASE("driver") {
        changed.device.driver = "590.0";
    }
    SUBCASE("timer") {
        changed.device.timer = "events";
    }
    SUBCASE("flags") {
        changed.fingerprint = "with --use_fast_math";
    }
    SUBCASE("source") {
        changed = samples::context(1000, "v2");
    }
    CHECK(reusable_trials(store, changed).empty());
    CHECK_FALSE(latest_winner(store, changed));
    CHECK(name_of(match_of(context, changed)) == "stale");
    CHECK(related_histories(store, changed).size() == 1);

    samples::tune(store, changed, block(128), 3);
    const std::vector<Winner> history = winner_history(store, current_contexts(store).at(0), 10);
    REQUIRE(history.size() == 2);
    CHECK((history[0].config == block(64) && history[1].config == block(128)));
}

TEST_CASE_FIXTURE(FreshStore, "one size is one context, however its constants are ordered or spelt") {
    context.constants = {{"N", 1e6}, {"M", 3}};
    samples::tune(store, context, block(64));
    context.constants = {{"M", 3}, {"N", 1'000'000}};
    CHECK(latest_winner(store, context));
}

TEST_CASE_FIXTURE(FreshStore, "zero, NaN and failures never become a time") {
    Run run(store, context, samples::spec());
    for (const double time : {0.0, -1.0, std::nan(""), HUGE_VAL}) {
        run.add(samples::timed(block(32), time), 0);
        CHECK_THROWS_AS(run.finish("converged", samples::winner(block(32), time)), SystemError);
    }
    Trial unscored = samples::timed(block(64), 1);
    unscored.score = -HUGE_VAL;
    run.add(unscored, 0);
    Trial launch_failed = samples::timed(block(128), 0.001);
    launch_failed.status = Status::limits;
    run.add(launch_failed, 0);

    CHECK(samples::rows_in(store, "trials") == 6);
    CHECK(samples::rows_in(
              store, "trials WHERE status = 'ok' OR time_ms NOTNULL OR score NOTNULL OR samples_ms <> '[]'") == 0);
    CHECK_FALSE(latest_winner(store, context));
}

TEST_CASE_FIXTURE(FreshStore, "which winner stands") {
    samples::tune(store, context, block(64), 1);
    const auto standing = [&] { return to_string(latest_winner(store, context).value_or(Winner{}).config); };
    SUBCASE("the later of two that competed, even on a slower day") {
        samples::tune(store, context, block(128), 1.5);
        CHECK(standing() == "BLOCK=128");
    }
    SUBCASE("not the slower winner of a narrowed search") {
        samples::tune(store, context, block(32), 4, samples::spec({32}));
        CHECK(standing() == "BLOCK=64");
        samples::tune(store, context, block(512), 0.5, samples::spec({512}));
        CHECK(standing() == "BLOCK=512");
    }
    SUBCASE("an interrupted run changes nothing") {
        reusable_after(samples::timed(block(256), 0.1));
        CHECK(standing() == "BLOCK=64");
    }
    SUBCASE("not one that was wrong later") {
        reusable_after(samples::failed(block(64), Status::wrong));
        CHECK(standing().empty());
    }
    SUBCASE("one that crashed once, but not twice") {
        reusable_after(samples::failed(block(64), Status::crash));
        CHECK(standing() == "BLOCK=64");
        reusable_after(samples::failed(block(64), Status::crash));
        CHECK(standing().empty());
    }
}

TEST_CASE_FIXTURE(FreshStore, "histories come nearest first") {
    Context elsewhere = context;
    elsewhere.device = samples::gpu("Other GPU");
    Context unrelated = samples::context(1000, "v1", "softmax");
    unrelated.kernels = {"softmax"};
    samples::tune(store, samples::context(1000, "v0"), block(1));
    samples::tune(store, samples::context(2000, "v1", "renamed"), block(2));
    samples::tune(store, samples::context(64000), block(3));
    samples::tune(store, elsewhere, block(4));
    samples::tune(store, unrelated, block(5));
    samples::tune(store, context, block(6));

    std::string order;
    for (const std::vector<Trial>& history : related_histories(store, context, 10)) {
        order += to_string(history.at(0).config.at(0).value);
    }
    CHECK(order == "1234");
    CHECK(related_histories(store, context, 2).size() == 2);
}

} // namespace
} // namespace gputune
