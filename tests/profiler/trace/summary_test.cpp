#include "profiler/base/config.hpp"
#include "profiler/device/metrics.hpp"
#include "profiler/trace/kernel_names.hpp"
#include "profiler/trace/summary.hpp"
#include "profiler/trace/trace_writer.hpp"

#include <doctest/doctest.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <random>

using namespace gputune;
using namespace gputune::trace;

namespace {

constexpr Operation plain_kernel{.block = {128, 1, 1}, .registers = 32};
constexpr std::uint64_t one_block = pack_grid(1, 1, 1);

/// Random events, dealt at random to the records of two processes.
std::vector<Event> write_random_trace(const fs::path& folder, std::mt19937& random) {
    std::vector<Event> all;
    for (const char* name : {"first", "second"}) {
        Writer writer(folder, name);
        writer.add(Device{.major = 9, .sms = 132}, "GPU");
        const std::uint32_t operation = writer.operation(plain_kernel, "kernel");
        for (int record = 0; record < 4; ++record) {
            std::vector<Event> events(1 + random() % (record == 0 ? 700 : 20));
            for (Event& event : events) {
                const std::uint64_t start = 1 + random() % 20000;
                event = {start, start + 1 + random() % 30, one_block, operation,
                         static_cast<std::uint32_t>(random() % 3)};
                all.push_back(event);
            }
            writer.add(events);
        }
        writer.add(Tag::finished);
    }
    return all;
}

} // namespace

TEST_CASE("busy time, gaps and overlap equal a count of every nanosecond, however the records interleave") {
    std::mt19937 random(1);
    for (int round = 0; round < 20; ++round) {
        const TemporaryDirectory folder;
        const std::vector<Event> events = write_random_trace(folder.path(), random);
        std::vector<int> running(20100);
        for (const Event& event : events) {
            std::for_each(&running[event.start_ns], &running[event.end_ns], [](int& count) { ++count; });
        }
        const auto with_at_least = [&](int least) {
            return static_cast<double>(std::ranges::count_if(running, [&](int count) { return count >= least; })) / 1e6;
        };
        std::uint64_t bursts = 0;
        for (std::size_t ns = 1; ns < running.size(); ++ns) {
            bursts += running[ns - 1] == 0 && running[ns] > 0 ? 1 : 0;
        }
        const Summary summary = summarise(folder.path());
        REQUIRE(summary.devices.size() == 1);
        CHECK(summary.kernels.at(0).calls == events.size());
        CHECK(summary.devices[0].busy_ms == with_at_least(1));
        CHECK(summary.devices[0].overlapped_ms == with_at_least(2));
        CHECK(summary.devices[0].gaps == bursts - 1);
        CHECK(summary.notes.empty());
    }
}

TEST_CASE("a file that is cut short keeps its whole records, and one that is damaged does no harm") {
    std::mt19937 random(2);
    const TemporaryDirectory folder;
    const std::size_t launches = write_random_trace(folder.path(), random).size();
    const fs::path path = *fs::directory_iterator(folder.path());
    const std::string whole = read_file(path);
    write_file(path, whole.substr(0, whole.size() - sizeof(Header) - 1));
    const Summary cut = summarise(folder.path());
    CHECK(cut.kernels.at(0).calls < launches);
    CHECK(cut.kernels.at(0).calls >= launches - 20);
    CHECK(cut.notes.size() == 1);

    for (int round = 0; round < 200; ++round) {
        std::string damaged = whole;
        damaged[random() % 250] = static_cast<char>(random());
        write_file(path, damaged);
        CHECK_FALSE(summarise(folder.path()).kernels.empty());
    }
}

TEST_CASE("a kernel shows the shape that takes most of its time, and the median of many launches") {
    const TemporaryDirectory folder;
    Writer writer(folder.path(), "test");
    const std::uint32_t operation = writer.operation(plain_kernel, "kernel");
    std::vector<Event> events;
    for (std::uint64_t launch = 0; launch < 30000; ++launch) {
        // Times drift upwards, so a sample of only the first launches would miss the median.
        const bool large = launch % 3 == 0;
        const std::uint64_t start = 1 + launch * 1'000'000;
        events.push_back(
            {start, start + (large ? 100'000 + 20 * launch : 10'000), pack_grid(large ? 500 : 2, 1, 1), operation});
    }
    writer.add(events);
    const KernelSummary kernel = summarise(folder.path()).kernels.at(0);
    CHECK(kernel.facts.grid == Extent{500, 1, 1});
    CHECK(kernel.shapes_vary);
    CHECK(std::abs(kernel.facts.time_ms / 0.4 - 1) < 0.1);
    CHECK(kernel.min_ms == 0.01);
}

TEST_CASE("replayed launches count as calls, and their times stand in only where there are no others") {
    const TemporaryDirectory folder;
    Writer writer(folder.path(), "test");
    const std::uint32_t often = writer.operation(plain_kernel, "often");
    const auto replay = [&](std::uint32_t operation, std::uint64_t blocks, int ns) {
        writer.add(Replay{pack_grid(blocks, 1, 1), operation},
                   std::string(metric::duration_ns) + " " + std::to_string(ns));
    };
    replay(often, 1000, 7000);
    replay(often, 1, 2000);
    replay(writer.operation(plain_kernel, "once"), 1, 3000);
    writer.add({{1, 5001, pack_grid(1000, 1, 1), often}});
    const Summary summary = summarise(folder.path());
    CHECK(summary.kernels.at(0).calls == 3);
    CHECK(summary.kernels.at(0).facts.time_ms == 0.005);
    CHECK(summary.kernels.at(0).counted.time_ms == 0.007);
    CHECK_FALSE(summary.kernels.at(0).timed_by_counters);
    CHECK(summary.kernels.at(1).facts.time_ms == 0.003);
    CHECK(summary.kernels.at(1).timed_by_counters);
}

TEST_CASE("ranks that each call their GPU 0 are told apart") {
    const TemporaryDirectory folder;
    for (const char rank : {'a', 'b'}) {
        Writer writer(folder.path(), "rank");
        writer.add(Device{.uuid = {rank}}, "GPU");
        writer.add({{1, 2, one_block, writer.operation(plain_kernel, "kernel")}});
    }
    const Summary summary = summarise(folder.path());
    REQUIRE(summary.devices.size() == 2);
    CHECK(summary.devices[1].info.spec == "cuda:1");
}

TEST_CASE("a timeline keeps names as text, and no row holds slices that overlap") {
    const TemporaryDirectory folder;
    const fs::path path = folder.path() / "timeline.json";
    const std::string name = "a\"b\\\n</script>";
    write_file(path, "earlier");
    PerfettoWriter timeline(path);
    const std::size_t track = timeline.track(name, name);
    timeline.add(track, PerfettoWriter::label(name), 0, 2500, "first");
    timeline.add(track, PerfettoWriter::label("b", {{name, name}}), 1001, 3000, "second");
    timeline.add(track, PerfettoWriter::label("c"), 2500, 2600);
    CHECK(read_file(path) == "earlier");
    timeline.finish();

    const Json events = Json::parse(read_file(path))["traceEvents"];
    std::vector<Json> slices;
    std::ranges::copy_if(events, std::back_inserter(slices), [](const Json& event) { return event["ph"] == "X"; });
    REQUIRE(slices.size() == 3);
    CHECK(slices[0]["name"] == name);
    CHECK(slices[1]["ts"] == 1.001);
    CHECK(slices[1]["dur"] == 1.999);
    CHECK(slices[1]["args"][name] == name);
    CHECK(slices[1]["tid"] != slices[0]["tid"]);
    CHECK(slices[2]["tid"] == slices[0]["tid"]);
}

TEST_CASE("long names lose their least telling parts first") {
    const std::string name = "void at::native::(anonymous namespace)::reduce<4, at::Op<float, std::array<char*, 2> > >"
                             "(int, void (*)(float))";
    CHECK(short_kernel_name(name, 100) ==
          "at::native::(anonymous namespace)::reduce<4, at::Op<float, std::array<char*, 2> > >");
    CHECK(short_kernel_name(name, 60) == "reduce<4, Op<float, array<char*, 2> > >");
    CHECK(short_kernel_name(name, 20) == "reduce<4, Op<floa...");
    CHECK(short_kernel_name("each<at::native::gelu(at::Tensor&)::{lambda()#1}>(int)", 40) ==
          "each<gelu(Tensor&)::{lambda()#1}>");
    CHECK(short_kernel_name("sm90_xmma_gemm_bf16", 12) == "sm90_xmma...");
    CHECK(demangled("f") == "f");
}
