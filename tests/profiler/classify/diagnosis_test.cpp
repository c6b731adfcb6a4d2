#include "profiler/base/text.hpp"
#include "profiler/classify/diagnosis.hpp"
#include "tests/support/sandbox.hpp"

#include <doctest/doctest.h>
#include <nlohmann/json.hpp>

#include <random>

using namespace gputune;

namespace {

constexpr std::uint64_t giga = 1'000'000'000;

const DeviceInfo h100{.kind = DeviceKind::cuda,
                      .architecture = "sm_90",
                      .sms = 132,
                      .max_shared = 232448,
                      .shared_per_sm = 233472,
                      .reserved_shared = 1024,
                      .cache_bytes = 50 << 20,
                      .clock_hz = 1.98e9,
                      .rated_bytes_per_second = 3352e9};

const Ceilings h100_ceilings{{{"dram", 3000e9}, {"l2", 6000e9}}, {{"fp32", 60e12}, {"fp64", 30e12}}};

const StepFacts wide_launch{.grid = {100000, 1, 1}, .block = {256, 1, 1}, .resources = {.registers = 32}, .time_ms = 1};

const Knobs knobs{.block = {"BLOCK"}, .grid = {"COARSEN"}, .code = {"PAD"}};

Diagnosis estimated(const EstimateInputs& inputs, const DeviceInfo& device = h100,
                    const Ceilings& ceilings = h100_ceilings) {
    return diagnose(wide_launch, estimate_figures(inputs, device, ceilings), device, ceilings, knobs);
}

std::string advice_for(const StepFacts& facts, Figures figures = {}) {
    figures.compute = figures.memory = 0.3;
    return join(diagnose(facts, figures, h100, h100_ceilings, knobs).advice, "\n");
}

} // namespace

TEST_CASE("rated peaks follow from the specification") {
    const Ceilings rated = rated_ceilings(h100);
    CHECK(rated.flops_per_second.at("fp32") == doctest::Approx(66.9e12).epsilon(0.001));
    CHECK(rated.flops_per_second.at("fp64") == doctest::Approx(33.45e12).epsilon(0.001));
}

TEST_CASE("counters and counts that were recorded on an H100 both give the verdicts that ncu gave there") {
    const Json examples = Json::parse(read_file(test_data("profile/h100_examples.json")));
    REQUIRE(examples.size() == 7);
    for (const auto& example : examples.items()) {
        CAPTURE(example.key());
        const Json& run = example.value();
        const StepFacts facts{.grid = run["grid"],
                              .block = run["block"],
                              .resources = {run["registers"], run["static_shared"]},
                              .time_ms = run["time_ms"]};
        const Diagnosis read = diagnose(facts, figures_from_counters({run["counters"]}), h100, h100_ceilings);
        CHECK(name_of(read.verdict) == run["ncu_verdict"].get<std::string>());
        // The counters leave out a root for each pair of bodies, and the reduction's atomic for each block.
        const Amounts unseen = {{"nbody", 16384.0 * 16384}, {"reduction", 65536}};
        CHECK(read.roofline->flops + amount_of(unseen, example.key()) == run["flops"].get<double>());

        const Json& counts = run["counts"];
        const WorkCount work{.float_flops = run["flops"],
                             .bytes_read = counts["bytes_read"],
                             .bytes_written = counts["bytes_written"],
                             .warp_instructions = counts["warp_instructions"],
                             .memory_instructions = counts["memory_instructions"],
                             .lines = counts["lines"],
                             .shared_cycles = counts["shared_cycles"],
                             .l2_bytes = counts["l2_bytes"],
                             .missed_bytes = counts["missed_bytes"]};
        const Figures estimate = estimate_figures({.time_ms = facts.time_ms, .counted = work}, h100, h100_ceilings);
        CHECK(verdict_text(diagnose(facts, estimate, h100, h100_ceilings)) == verdict_text(read));
    }
}

TEST_CASE("on the CPU, one block that moves a little data is not called memory-bound") {
    const DeviceInfo cpu{.sms = 2, .cache_bytes = 32 << 20};
    const Figures fast{.time_ms = 0.01, .compute = 0.01, .memory = 1};
    CHECK(verdict_text(diagnose({.grid = {1, 1, 1}}, fast, cpu, {})) == "latency (grid too small)");
    CHECK(diagnose({.grid = {64, 1, 1}}, fast, cpu, {}).verdict == Verdict::memory);
}

TEST_CASE("a stream through memory is DRAM-bound, with its place on the roofline") {
    const WorkCount work{.float_flops = giga / 2,
                         .bytes_read = 2 * giga,
                         .bytes_written = giga,
                         .missed_bytes = {3 * giga, 3 * giga, 3 * giga}};
    const Diagnosis diagnosis = estimated({.time_ms = 1.1, .counted = work});
    CHECK(verdict_text(diagnosis) == "memory (DRAM)");
    CHECK(*diagnosis.roofline->intensity == doctest::Approx(1.0 / 6));
    CHECK(diagnosis.roofline->ridge == 20);
    CHECK(diagnosis.roofline->roof_share == doctest::Approx(1 / 1.1));
    CHECK(diagnosis.roofline->mix_intensity < 1);
}

TEST_CASE("bytes that a cache serves are not held against DRAM") {
    const WorkCount rereads{.bytes_read = 5 * giga, .l2_bytes = 5 * giga, .missed_bytes = {5 * giga, 1 << 24, 1 << 24}};
    CHECK(verdict_text(estimated({.time_ms = 1, .counted = rereads})) == "memory (L2)");

    DeviceInfo small_cache = h100;
    small_cache.cache_bytes = 4 << 20;
    CHECK(verdict_text(estimated({.time_ms = 1.6, .counted = rereads}, small_cache)) == "memory (DRAM)");

    const WorkCount once{.bytes_read = 12 << 20, .l2_bytes = 12 << 20, .missed_bytes = {12 << 20, 12 << 20, 12 << 20}};
    EstimateInputs step{.time_ms = 0.0045, .counted = once, .job_bytes = 12 << 20};
    CHECK(estimated(step).limit == "dram");
    step.follows_another = true;
    CHECK(estimated(step).limit != "dram");
}

TEST_CASE("one kernel is classed differently on a device with few double-precision units") {
    const WorkCount work{.double_flops = 2 * giga, .missed_bytes = {giga, giga, giga}};
    CHECK(estimated({.time_ms = 0.35, .counted = work}).verdict == Verdict::memory);
    Ceilings consumer = h100_ceilings;
    consumer.flops_per_second["fp64"] = 1e12;
    CHECK(verdict_text(estimated({.time_ms = 2.2, .counted = work}, h100, consumer)) == "compute (fp64)");
}

TEST_CASE("with nothing counted only busy memory is evidence, unless the job declares its work") {
    CHECK(estimated({.time_ms = 1, .buffer_bytes = 3e9}).verdict == Verdict::memory);
    CHECK(estimated({.time_ms = 1, .buffer_bytes = 1e6}).verdict == Verdict::unknown);
    CHECK(estimated({.time_ms = 1, .buffer_bytes = 3e9, .declared_flops = 55e9, .declared_bytes = 1e6}).verdict ==
          Verdict::compute);
}

// Occupancy comes from a header of the toolkit's.
TEST_CASE("each piece of advice gives its figure and names the parameter" * doctest::skip(HAS_CUDA_TOOLKIT == 0)) {
    StepFacts spills = wide_launch;
    spills.resources.spill_bytes = 416;
    CHECK_CONTAINS(advice_for(spills), "spills 416 B to local memory at 32 registers: try a smaller COARSEN");

    StepFacts ragged = wide_launch;
    ragged.grid = {132 * 8 + 132, 1, 1};
    CHECK_CONTAINS(advice_for(ragged), "1.12 waves, so the last leaves 88% of the device idle: try another COARSEN");

    StepFacts few = wide_launch;
    few.grid = {12, 1, 1};
    CHECK_CONTAINS(advice_for(few), "leaves 120 of 132 SMs idle");
    CHECK(verdict_text(diagnose(few, Figures{.compute = 0.1, .memory = 0.1}, h100, {})) == "latency (grid too small)");

    StepFacts narrow = wide_launch;
    narrow.block = {32, 1, 1};
    CHECK_CONTAINS(advice_for(narrow), "64 threads a block (BLOCK) would give 100%");

    CHECK_CONTAINS(advice_for(wide_launch, {.sector_use = 0.125}), "not coalesced, and use 12% of each");
    CHECK_CONTAINS(advice_for(wide_launch, {.levels = {{"l1", 0.5}}, .bank_conflicts = 0.94}),
                   "94% of shared memory's cycles: try another PAD");
}

TEST_CASE("any counts give shares within 0 to 1, and one or two lines of advice") {
    std::mt19937_64 random(1);
    for (int round = 0; round < 2000; ++round) {
        std::array<std::uint64_t, sizeof(WorkCount) / 8> words{};
        for (std::uint64_t& word : words) {
            word = random() % 3 == 0 ? 0 : random() >> (24 + random() % 40);
        }
        DeviceInfo device = h100;
        device.kind = round % 2 == 0 ? DeviceKind::cuda : DeviceKind::cpu;
        const Diagnosis diagnosis = estimated(
            {.time_ms = 1, .counted = std::bit_cast<WorkCount>(words), .buffer_bytes = 1e9, .job_bytes = 1e9}, device);
        for (const double share :
             {*diagnosis.figures->compute, *diagnosis.figures->memory, diagnosis.roofline->roof_share}) {
            CHECK((share >= 0 && share <= 1));
        }
        CHECK(diagnosis.verdict != Verdict::unknown);
        CHECK((diagnosis.advice.size() == 1 || diagnosis.advice.size() == 2));
    }
}
