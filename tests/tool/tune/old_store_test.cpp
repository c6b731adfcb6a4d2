#include "db/connection.hpp"
#include "tests/tool/tune/tuning_support.hpp"

#include <algorithm>

using namespace gputune;

namespace {

/// A project whose store is as the migration leaves one of version 1, with this winner.
class OldProject : public Project {
public:
    explicit OldProject(int winner)
        : Project("__global__ void k(float* w, const float* g) {\n"
                  "  if (WAY != 2 || threadIdx.x % 4 == 0) w[threadIdx.x] -= 1e-5f * g[threadIdx.x]; }",
                  "kernel: k\nparameters: {WAY: [0, 1, 2]}\nblock: [256]\ngrid: [1]\narguments:\n"
                  "  - {name: w, type: float, size: 256, fill: random, expect: 'w[i] - 1e-5 * g[i]'}\n"
                  "  - {name: g, type: float, size: 256, fill: random}\n") {
        CHECK(tune()["tried"] == 3);
        const Store store = Store::open_to_write(path("gputune.db"));
        store.connection().execute("UPDATE runs SET weakly_verified = 1", {});
        store.connection().execute("UPDATE trials SET status = 'ok', reason = NULL, time_ms = 1e-9, score = 1e-9", {});
        store.connection().execute("UPDATE winners SET config = json_set(config, '$.WAY', ?), score = 1e-9",
                                   {std::int64_t{winner}});
    }

    [[nodiscard]] Finished best(const std::string& flag) const {
        return run({"best", "job.yaml", "--device", test_device(), flag});
    }
    [[nodiscard]] bool reports_weak() const { return json({"report"})["tunings"][0]["best"]["weakly_verified"]; }
};

} // namespace

TEST_CASE("an old winner that is right is still given out, and locked") {
    const OldProject project(1);
    CHECK(Json::parse(project.best("--json").out)["config"]["WAY"] == 1);
    CHECK(project.reports_weak());
    CHECK_CONTAINS(project.run({"report"}).out, "weakly verified: run tune again");
    CHECK(project.run({"best", "job.yaml", "--lock"}).status == 0);
}

TEST_CASE("an old winner that is wrong is not given out, and the next tune replaces it") {
    const OldProject project(2);
    const Finished refused = project.best("--nearest");
    CHECK(refused.status == 1);
    CHECK_CONTAINS(refused.err, "now fails (wrong)");
    CHECK(project.json({"report"})["tunings"][0]["best"].is_null());
    const OldProject other(2);
    CHECK_CONTAINS(other.run({"best", "job.yaml", "--lock"}).err, "now fails (wrong)");
    CHECK_FALSE(fs::exists(other.path("job.lock")));

    const Json tuned = project.tune();
    CHECK(std::ranges::none_of(tuned["trials"],
                               [](const Json& trial) { return trial["phase"] == "reuse" && trial["status"] == "ok"; }));
    CHECK(outcomes(tuned, "WAY")[2].starts_with("wrong"));
    CHECK(Json::parse(project.best("--json").out)["config"]["WAY"] != 2);
    CHECK_FALSE(project.reports_weak());
}
