#include "tests/tool/schedule/rig.hpp"

using namespace gputune;

namespace {

const char* const chain = R"(tasks:
  - {name: last, job: step.yaml, after: again, reads: {x: sums}, count: 2}
  - {name: first, job: smooth.yaml, writes: {y: sums}}
  - {name: again, job: step.yaml, after: first, writes: {y: sums}}
  - {job: place.yaml, set: {N: 4000}, count: 3}
)";

/// Of the bars with this label.
std::pair<double, double> start_and_end(const Json& timeline, const std::string& label) {
    std::pair<double, double> span = {INFINITY, 0};
    for (const Json& bar : timeline) {
        if (bar["label"] == label) {
            span = {std::min<double>(span.first, bar["start_ms"]), std::max<double>(span.second, bar["end_ms"])};
        }
    }
    return span;
}

void check_chain_is_in_order(const Json& timeline) {
    constexpr double resolution_ms = 0.002;
    CHECK(start_and_end(timeline, "first").second <= start_and_end(timeline, "again").first + resolution_ms);
    CHECK(start_and_end(timeline, "again").second <= start_and_end(timeline, "last").first + resolution_ms);
    CHECK(start_and_end(timeline, "last").second > 0);
}

} // namespace

TEST_CASE("on one device the fastest verified plan is kept, stored and used again") {
    const Rig rig;
    rig.write("work.yaml", chain);
    const Json found = rig.on_one({"schedule", "work.yaml", "--trace", "trace.json"});
    CHECK((found["mode"] == "together" && found["reused"] == false));
    CHECK_MESSAGE(found["notes"].empty(), found["notes"].dump());
    CHECK(found["time_ms"] <= found["plans"]["serial"]);
    CHECK(found["time_ms"] <= found["plans"]["streams"]);
    REQUIRE(found["pairs"].size() == 1);
    CHECK(found["pairs"][0]["tried"].size() >= 2);
    check_chain_is_in_order(found["timeline"]);
    CHECK_CONTAINS(read_file(rig.path("trace.json")), "again");

    const Json again = rig.on_one({"schedule", "work.yaml"});
    CHECK((again["reused"] == true && again["pairs"][0]["tried"].empty()));
    CHECK(again["pairs"][0]["compute_slice"] == found["pairs"][0]["compute_slice"]);
}

TEST_CASE("on two devices tasks are probed, placed, and then predicted from the store at other sizes") {
    const Rig rig;
    rig.write("work.yaml", chain);
    const Json placed = rig.on_two({"schedule", "work.yaml", "--baselines"});
    CHECK((placed["mode"] == "placement" && placed["timeline"].size() == 7));
    CHECK(placed["tasks"][0]["devices"][0]["basis"] == "probed");
    CHECK(placed["plans"]["first_device"]["measured_ms"] > 0);
    check_chain_is_in_order(placed["timeline"]);

    const Json again = rig.on_two({"schedule", "work.yaml"});
    CHECK((again["reused"] == true && again["tasks"][0]["devices"][1]["basis"] == "stored"));

    rig.write("sizes.yaml", "tasks: {job: step.yaml, count: 9}\n");
    CHECK(rig.on_two({"schedule", "sizes.yaml", "--set", "N=10**6"})["tasks"][0]["devices"][0]["basis"] == "probed");
    CHECK(rig.on_two({"schedule", "sizes.yaml", "--set", "N=10**5"})["tasks"][0]["devices"][0]["basis"] ==
          "interpolated");
}

TEST_CASE("each copy starts with its own variables, and one whose output differs from the unsliced run's fails") {
    const Rig rig;
    rig.write("own.yaml",
              "{source: own.cu, kernel: own, grid: 1, block: 1, arguments: [{name: y, type: int32, size: 1}]}");
    rig.write("work.yaml", "tasks: {job: own.yaml, count: 5}");
    rig.write("own.cu", "__device__ int calls;\n__global__ void own(int* y) { *y = ++calls; }");
    CHECK(rig.on_one({"schedule", "work.yaml"})["notes"].empty());
    CHECK(rig.on_two({"schedule", "work.yaml"})["verified"] == true);

    rig.write("own.cu", "__global__ void own(int* y) { *y = int((size_t)y >> 8); }");
    for (const std::string& devices : {test_device(), two_devices()}) {
        CHECK_CONTAINS(rig.refusal({"schedule", "work.yaml"}, devices, 1), "but the unsliced run gives");
    }
}

TEST_CASE("a faulty workload is refused, with its line and the cure") {
    const Rig rig;
    const auto refusal = [&](const std::string& tasks) {
        rig.write("work.yaml", "tasks:\n" + tasks);
        return rig.refusal({"schedule", "work.yaml"}, test_device(), 2);
    };
    const std::string a = "  - {name: a, job: step.yaml";
    const std::string b = "}\n  - {name: b, job: step.yaml";
    CHECK_CONTAINS(refusal(a + ", after: b" + b + ", after: a}"),
                   "work.yaml:2: the tasks wait for each other in a cycle: a after b after a");
    CHECK_CONTAINS(refusal(a + b + ", after: c}"), "work.yaml:3: there is no task called 'c'");
    CHECK_CONTAINS(refusal("  - {job: stop.yaml}"), "work.yaml:2: there is no job stop.yaml");
    CHECK_CONTAINS(refusal(a + ", device: cuda:9}"), "wants the device 'cuda:9'");
    CHECK_CONTAINS(refusal(a + ", writes: {y: v}" + b + ", writes: {y: v}}"),
                   "work.yaml:3: 'a' and 'b' may run at once, and both write 'v'");
    CHECK_CONTAINS(refusal(a + ", writes: {y: v}" + b + ", reads: {x: v}}"), "one reads while the other writes 'v'");
    CHECK_CONTAINS(refusal(a + ", writes: {y: v}, count: 2}"), "copies of 'a' may run at once");
    CHECK_CONTAINS(refusal(a + ", reads: {x: v}}"), "no task that 'a' is after writes 'v'");
    CHECK_CONTAINS(refusal(a + ", writes: {z: v}}"), "has no buffer 'z'");
    CHECK_CONTAINS(refusal(a + "}\n" + a + "}"), "is called 'a' too");
    CHECK_CONTAINS(refusal(a + ", count: 0}"), "'count' is 0");
    CHECK_CONTAINS(refusal(a + ", cuont: 2}"), "did you mean 'count'");
    CHECK_CONTAINS(refusal(a + ", set: {M: 2}}"), "no constant or parameter called 'M'");
    CHECK_CONTAINS(refusal(a + ", writes: {y: v}" + b + ", after: a, set: {N: 5}, reads: {x: v}}"), "make them alike");
    CHECK_CONTAINS(rig.refusal({"schedule", "step.yaml"}, test_device(), 2), "this is a job");
}
