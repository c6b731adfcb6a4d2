#include "db/baselines.hpp"
#include "db/encoding.hpp"
#include "db/online.hpp"
#include "db/plans.hpp"
#include "db/profiles.hpp"
#include "db/summaries.hpp"
#include "tests/db/samples.hpp"
#include "tests/support/sandbox.hpp"

#include <doctest/doctest.h>

#include "tuner/engine/select/rule.hpp"
#include <cmath>

namespace gputune {
namespace {

const std::string binary_contents("\0\xff\x01", 3);

void write_one_of_everything(const Store& store) {
    Winner winner = samples::winner(samples::block(64), 1.5);
    winner.ties = {{samples::block(128)}};
    Run run(store, samples::context(), samples::spec());
    run.add(samples::timed(samples::block(64), 1.5), 10);
    run.add(samples::failed(samples::block(256), Status::wrong, "y[3] is 0"), 20);
    run.finish("converged", winner);

    const KernelRecord kernel{"axpy", "tuned", samples::block(64), 1, 1.5, 1.5, "memory", "counters", 2e3,
                              12e3,   "fp32",  {"Try COARSEN."}};
    save_profile(store, {samples::context(), {}, "", {kernel}});
    save_ceilings(store, samples::gpu(), {{{"dram", 3e12}}, {{"fp32", 6e13}}});
    save_baseline(
        store, {"release", "", {"a.yaml"}, {{"a.yaml", "source: a.cu"}, {"x.npy", binary_contents}, {"empty.h", ""}}});
    save_plan(store,
              {"split", "saxpy", "print", "cpu:0, cpu:1", 2, 3, R"({"shares":[0.4,0.6]})", {{"cpu:0", "rows", 0, 2}}});
    save_task_time(store, samples::context(), {{}, 8000, 1.5, 0.25});
    save_online_arms(store, "scale", "Sample GPU", {{256, {9, -1.5, 0.25}}});
}

void check_one_of_everything(const Store& store, bool is_of_version_1 = false) {
    const Winner winner = latest_winner(store, samples::context()).value();
    CHECK((winner.config == samples::block(64) && winner.ties.at(0).config == samples::block(128)));
    CHECK((winner.time_ms.high == 1.5 * 1.02 && winner.default_ms == 3 && winner.speedup->low == 1.9));
    CHECK((winner.steps.at(0).block[0] == 128 && winner.steps[0].dynamic_shared == 256));
    // Trials that were weakly verified only guide a search.
    const bool weak = store.connection().integer("SELECT weakly_verified FROM runs") != 0;
    CHECK(weak == is_of_version_1);
    CHECK(reusable_trials(store, samples::context()).size() == (weak ? 0 : 2));
    CHECK(related_histories(store, samples::context()).size() == (weak ? 1 : 0));
    CHECK(samples::rows_in(store, "trials WHERE reason = 'y[3] is 0'") == 1);
    CHECK(current_contexts(store, "blas::axpy").at(0).context.device.sms == 132);
    CHECK(current_profiles(store).at(0).kernels.at(0).advice.at(0) == "Try COARSEN.");
    CHECK(stored_ceilings(store, samples::gpu())->flops_per_second.at("fp32") == 6e13);
    CHECK(stored_baseline(store, "release")->files.at("x.npy") == binary_contents);
    CHECK(stored_baseline(store, "release")->files.at("empty.h").empty());
    CHECK(stored_plan(store, "split", "print")->timeline.at(0).end_ms == 2);
    CHECK(task_times(store, samples::context(5)).at(0).transfer_ms == 0.25);
    CHECK(stored_online_arms(store, "scale", "Sample GPU").at(256).log_mean == -1.5);
    CHECK(store.connection().integer("SELECT config ->> 'BLOCK' FROM all_winners WHERE job = 'saxpy'") == 64);
    CHECK(samples::rows_in(store, "all_trials") == 2);
}

TEST_CASE("each kind of record comes back") {
    const Sandbox box;
    // With GPUTUNE_NEW_FIXTURE set to a new file, this keeps the store, for the test below.
    const fs::path file = environment_variable("GPUTUNE_NEW_FIXTURE").value_or(box.path("new.db"));
    write_one_of_everything(Store::open_to_write(file));
    check_one_of_everything(*Store::open_to_read(file));
}

TEST_CASE("the stores that released versions wrote can be read and added to") {
    const Sandbox box;
    int stores = 0;
    for (const fs::directory_entry& fixture : fs::directory_iterator(test_data("db"))) {
        const fs::path copy = box.write(fixture.path().filename(), read_file(fixture.path()));
        const bool is_of_version_1 = copy.stem() == "version-1";
        check_one_of_everything(*Store::open_to_read(copy), is_of_version_1);
        const Store store = Store::open_to_write(copy);
        check_one_of_everything(store, is_of_version_1);
        write_one_of_everything(store);
        CHECK(samples::rows_in(store, "winners") == 2);

        // A migration that was edited after its release would make new stores differ from upgraded ones.
        const auto schema_of = [](const Store& of) {
            std::string schema;
            of.connection().query("SELECT sql FROM sqlite_schema ORDER BY name", {},
                                  [&](const ResultRow& row) { schema += row.view(0); });
            return schema;
        };
        CHECK(schema_of(store) == schema_of(Store::open_to_write(box.path("new.db"))));
        ++stores;
    }
    CHECK(stores > 0);
}

TEST_CASE("later records replace earlier ones") {
    const Sandbox box;
    const Store store = Store::open_to_write(box.path("gputune.db"));
    write_one_of_everything(store);

    save_baseline(store, {"nightly", "", {}, {{"copy.npy", binary_contents}}});
    save_baseline(store, {"release", "", {}, {{"b.yaml", "source: b.cu"}}});
    CHECK(stored_baseline(store, "release")->files.size() == 1);
    CHECK(stored_baseline(store, "nightly")->files.at("copy.npy") == binary_contents);
    CHECK(samples::rows_in(store, "contents") == 2);
    CHECK((baseline_names(store) == std::vector<std::string>{"nightly", "release"}));
    CHECK_FALSE(stored_baseline(store, "absent"));

    save_ceilings(store, samples::gpu(), {{{"dram", 1e12}}, {}});
    CHECK(stored_ceilings(store, samples::gpu())->flops_per_second.empty());
    CHECK_FALSE(stored_ceilings(store, samples::gpu("Other GPU")));

    save_profile(store, {samples::context(), {}, "", {{.name = "axpy", .role = "default", .time_ms = 9}}});
    save_profile(store, {samples::context(), {}, "", {{.name = "axpy", .role = "default", .time_ms = 3}}});
    const std::vector<KernelRecord> kernels = current_profiles(store).at(0).kernels;
    REQUIRE(kernels.size() == 2);
    CHECK((kernels[0].time_ms == 3 && kernels[1].role == "tuned"));

    save_task_time(store, samples::context(2000), {{}, 16000, 3, 0.5});
    save_task_time(store, samples::context(), {{}, 8000, 1.25, 0.25});
    const std::vector<TaskTime> times = task_times(store, samples::context());
    CHECK((times.size() == 2 && times[1].kernel_ms == 1.25 && times[1].constants == samples::context().constants));
    CHECK(task_times(store, samples::context(1000, "v2")).empty());

    save_plan(store, {"split", "saxpy", "print", "cpu:0, cpu:1", 1});
    CHECK(stored_plan(store, "split", "print")->time_ms == 1);
    CHECK(latest_plans(store).size() == 1);
    CHECK_FALSE(stored_plan(store, "schedule", "print"));
}

TEST_CASE("numbers that are not finite come back as they went, and the nulls that 0.1.0 wrote for them are read") {
    const Config odd = {{"FLOOR", -HUGE_VAL}, {"TOP", HUGE_VAL}, {"NORM", "inf"}};
    CHECK(decode_config(encode(odd)) == odd);
    CHECK(std::isnan(std::get<double>(decode_config(encode(Config{{"GAP", std::nan("")}})).at(0).value)));

    const Config lost = {{"N", std::int64_t{4}}, {"FLOOR", "not finite"}};
    CHECK(decode_config(R"({"N":4,"FLOOR":null})") == lost);
    CHECK(decode_configs(R"([{"N":4,"FLOOR":null}])") == std::vector<Config>{lost});
    CHECK(decode_parameters(R"({"FLOOR":[0.5,null]})").at(0).values == std::vector<Value>{0.5, "not finite"});

    const Sandbox sandbox;
    const Store store = Store::open_to_write(sandbox.path("old.db"));
    Context context = samples::context();
    context.constants = odd;
    Run(store, context, samples::spec()).finish("converged", samples::winner(samples::block(64), 1.5));
    store.connection().script(R"(UPDATE contexts SET constants = '{"FLOOR":null,"NORM":"inf","TOP":null}')");
    CHECK(latest_winner(store, context).value().config == samples::block(64));
}

} // namespace
} // namespace gputune
