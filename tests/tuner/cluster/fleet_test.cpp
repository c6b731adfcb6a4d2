#include "tests/support/sandbox.hpp"
#include "tuner/cluster/device_pool.hpp"
#include "tuner/cluster/rank.hpp"

#include <doctest/doctest.h>

#include <atomic>
#include <future>

namespace gputune::cluster {
namespace {

/// Ranks that are threads of this process.
struct Network {
    std::mutex mutex;
    std::map<int, std::deque<Frame>> inboxes;
    int size = 0;
};

class Endpoint : public Transport {
public:
    Endpoint(Network& network, int rank) : network_(network), rank_(rank) {}

    [[nodiscard]] int rank() const override { return rank_; }
    [[nodiscard]] int size() const override { return network_.size; }
    [[nodiscard]] RankPlacement placement() const override { return {}; }
    void send(int rank, std::string bytes) override {
        const std::scoped_lock lock(network_.mutex);
        network_.inboxes[rank].push_back({rank_, std::move(bytes)});
    }
    std::size_t backlog(int /*rank*/) override { return 0; }
    std::optional<Frame> receive() override {
        const std::scoped_lock lock(network_.mutex);
        std::deque<Frame>& inbox = network_.inboxes[rank_];
        if (inbox.empty()) {
            return std::nullopt;
        }
        Frame frame = std::move(inbox.front());
        inbox.pop_front();
        return frame;
    }
    void give_up_on_a_rank() override {}

private:
    Network& network_;
    int rank_;
};

struct Gpu {
    std::string model = "one model";
    std::string uuid;
    bool opens = true;
    std::function<Reply(const std::stop_token&)> run = [](const std::stop_token&) { return Ready{}; };
};

class FakeExecutor : public Executor {
public:
    FakeExecutor(const Gpu& gpu, std::atomic<int>& compiles)
        : gpu_(gpu), info_{.kind = DeviceKind::cuda, .name = gpu.model}, compiles_(compiles) {}

    [[nodiscard]] const DeviceInfo& info() const override { return info_; }
    [[nodiscard]] std::size_t compilers() const override { return 2; }
    CompileResult compile(const CompileRequest& request, const std::stop_token& /*stop*/) override {
        ++compiles_;
        std::this_thread::sleep_for(std::chrono::milliseconds(20));
        return {Binary{request.options.at(0)}};
    }
    Reply run(const Request& /*request*/, const std::stop_token& stop) override { return gpu_.run(stop); }

private:
    const Gpu& gpu_;
    DeviceInfo info_;
    std::atomic<int>& compiles_;
};

class PretendCluster {
public:
    explicit PretendCluster(std::vector<Gpu> gpus) : gpus_(std::move(gpus)) {
        ::setenv("GPUTUNE_CACHE", cache_.path().c_str(), 1);
        network_.size = static_cast<int>(gpus_.size()) + 1;
        coordinator_.emplace(first_, "job", rank_timeout_ms, [&](const std::string& line) { notices += line + "\n"; });
        for (int rank = 1; rank < network_.size; ++rank) {
            ranks_.emplace_back([this, rank] {
                Endpoint endpoint(network_, rank);
                serve_rank(endpoint, "job", rank_timeout_ms, [&] {
                    const Gpu& gpu = gpus_[rank - 1];
                    if (!gpu.opens) {
                        throw SystemError("no driver");
                    }
                    return RankDevice{std::make_unique<FakeExecutor>(gpu, compiles), gpu.uuid, gpu.model};
                });
            });
        }
    }

    DevicePool gather() {
        return gather_pool(
            *coordinator_, [](const DeviceInfo& a, const DeviceInfo& b) { return a.name == b.name; },
            [&](const std::string& line) { notices += line + "\n"; });
    }

    std::string notices;
    std::atomic<int> compiles = 0;

private:
    static constexpr double rank_timeout_ms = 60e3;

    TemporaryDirectory cache_;
    std::vector<Gpu> gpus_;
    Network network_;
    Endpoint first_{network_, 0};
    std::vector<std::jthread> ranks_;
    std::optional<Coordinator> coordinator_;
};

TEST_CASE("like GPUs form a group, and no GPU serves two ranks") {
    PretendCluster cluster({{.uuid = "a"}, {"another model", "b"}, {.uuid = "c"}, {.uuid = "a"}, {.opens = false}});
    const DevicePool pool = cluster.gather();
    REQUIRE(pool.groups.size() == 2);
    REQUIRE(pool.groups[0].size() == 2);
    CHECK_CONTAINS(pool.groups[0][1].name, "rank 3 on ");
    CHECK_CONTAINS(cluster.notices, "Going on without rank 4");
    CHECK_CONTAINS(cluster.notices, "it has the GPU of rank 1");
    CHECK_CONTAINS(cluster.notices, "no driver");
}

TEST_CASE("a cluster with no working device says why") {
    PretendCluster cluster({{.opens = false}, {.opens = false}});
    CHECK_THROWS_WITH(cluster.gather(), doctest::Contains("no driver"));
}

TEST_CASE("a program that a whole group asks for at once is compiled once") {
    PretendCluster cluster({{.uuid = "a"}, {.uuid = "b"}, {.uuid = "c"}});
    const DevicePool pool = cluster.gather();
    std::vector<std::pair<std::string, std::future<CompileResult>>> results;
    for (const std::string program : {"-O1", "-O2"}) {
        for (const DevicePool::Unit& unit : pool.groups[0]) {
            results.emplace_back(program, std::async(std::launch::async, [&unit, program] {
                                     return unit.executor->compile({.options = {program}}, {});
                                 }));
        }
    }
    for (auto& [program, result] : results) {
        CHECK(result.get().binary->code == program);
    }
    CHECK(cluster.compiles == 2);
}

TEST_CASE("a rank that is stuck holds up nobody, and drops the work that is withdrawn") {
    std::promise<void> started;
    std::promise<void> dropped;
    const auto stuck = [&](const std::stop_token& stop) -> Reply {
        started.set_value();
        while (!stop.stop_requested()) {
            std::this_thread::sleep_for(std::chrono::milliseconds(1));
        }
        dropped.set_value();
        throw Interrupted("interrupted");
    };
    PretendCluster cluster({{.uuid = "a", .run = stuck}, {.uuid = "b"}});
    const DevicePool pool = cluster.gather();
    std::stop_source stop;
    auto waiting = std::async(std::launch::async,
                              [&] { return pool.groups[0][0].executor->run(MeasureRequest{}, stop.get_token()); });
    started.get_future().wait();
    CHECK(std::holds_alternative<Ready>(pool.groups[0][1].executor->run(MeasureRequest{}, {})));
    stop.request_stop();
    CHECK_THROWS_AS(waiting.get(), Interrupted);
    dropped.get_future().wait();
    CHECK(pool.groups[0][0].executor->compile({.options = {"-O3"}}, {}).binary.has_value());
}

TEST_CASE("a failing machine costs its rank, and a faulty job does not") {
    const auto broken = [](const std::stop_token&) -> Reply { throw SystemError("the GPU fell off the bus"); };
    const auto refusing = [](const std::stop_token&) -> Reply { throw InputError("no such buffer"); };
    PretendCluster cluster({{.uuid = "a", .run = broken}, {.uuid = "b", .run = refusing}});
    const DevicePool pool = cluster.gather();
    CHECK_THROWS_AS(pool.groups[0][0].executor->run(MeasureRequest{}, {}), ExecutorLost);
    CHECK_THROWS_AS(pool.groups[0][0].executor->compile({.options = {"-O3"}}, {}), ExecutorLost);
    CHECK_CONTAINS(cluster.notices, "fell off the bus");
    CHECK_THROWS_WITH(pool.groups[0][1].executor->run(MeasureRequest{}, {}), "no such buffer");
    CHECK(pool.groups[0][1].executor->compile({.options = {"-O3"}}, {}).binary.has_value());
}

TEST_CASE("work for any one of a group goes to the first that is left") {
    const auto broken = [](const std::stop_token&) -> Reply { throw SystemError("the GPU fell off the bus"); };
    PretendCluster cluster({{.uuid = "a", .run = broken}, {.uuid = "b"}});
    const DevicePool pool = cluster.gather();
    Executor* lost = pool.groups[0][0].executor.get();
    const auto lead = first_working({lost, pool.groups[0][1].executor.get()});
    CHECK(std::holds_alternative<Ready>(lead->run(MeasureRequest{}, {})));
    CHECK(lead->compile({.options = {"-O3"}}, {}).binary.has_value());
    CHECK_THROWS_AS(first_working({lost})->run(MeasureRequest{}, {}), ExecutorLost);
}

} // namespace
} // namespace gputune::cluster
