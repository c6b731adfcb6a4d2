#include "tests/profiler/job/job_folder.hpp"

namespace gputune {
namespace {

std::vector<std::size_t> buffers_of(const Launch& launch) {
    std::vector<std::size_t> indices;
    for (const Argument& argument : launch.arguments) {
        if (argument.parts.front().buffer) {
            indices.push_back(*argument.parts.front().buffer);
        }
    }
    return indices;
}

using Indices = std::vector<std::size_t>;

TEST_CASE("a parameter reaches the kernel through its name or as a macro, and the device's own go to the device") {
    JobFolder folder;
    const std::string text = R"(source: k.cu
kernel: img::blur<T, TILE, TILES, R>
constants: {R: 3}
parameters: {T: [half], TILE: [8], UNROLL: [2], BLOCK: {values: [256], macro: false}}
block: [BLOCK, 2]
grid: [ceil(1000 / BLOCK), 1000 // BLOCK, 100 // BLOCK]
shared: 4 * TILE
arguments: [{name: x, type: T, size: 4}]
)";
    const Resolver resolver = folder.resolver(text);
    Config config = JobFolder::first_config(resolver.job());
    config.push_back({"width", 8});
    const Variant variant = resolver.resolve(config);
    const CompileRequest& request = variant.programs.front().request;
    CHECK(request.kernels.front().name == "img::blur<half, 8, TILES, 3>");
    CHECK(request.kernels.front().block == Extent{256, 2, 1});
    REQUIRE(request.parameters.size() == 1);
    CHECK(request.parameters.front().name == "UNROLL");
    CHECK(to_string(request.device_settings) == "width=8");
    CHECK(variant.launches.front().grid == Extent{4, 3, 0});
    CHECK(variant.launches.front().shared == 32);
    CHECK(variant.buffers.front().type == Scalar::half);
    folder.device.kind = DeviceKind::cuda;
    CHECK(folder.variant(text).programs.front().request.kernels.front().block == Extent{});
}

TEST_CASE("symbols have their data in the job and in a reference of the same source") {
    const JobFolder folder;
    const Resolver resolver =
        folder.resolver(with_arguments({"{name: y, type: float, size: 1}"}) +
                        "symbols: {coef::taps: {type: float, fill: [1, 2, 3]}, gain: {type: int, value: 7}}\n"
                        "reference: {kernel: plain}\n");
    for (const Variant& variant : {resolver.resolve({}), *resolver.reference({})}) {
        const Program& program = variant.programs.front();
        CHECK(program.request.symbols == std::vector<std::string>{"coef::taps", "gain"});
        CHECK(numbers_in(program.variables[0].initial, Scalar::float32) == NumberList{1, 2, 3});
        CHECK(numbers_in(program.variables[1].initial, Scalar::int32) == NumberList{7});
    }
}

TEST_CASE("steps share buffers and programs, and may be left out") {
    const JobFolder folder;
    folder.write("other.cu", "");
    const std::string text = R"(source: k.cu
parameters: {FUSED: [0, 1]}
buffers:
  x: {type: float, size: 8, fill: 1}
  parts: {type: float, size: 2, verify: {as: sum}, expect: sum(x)}
steps:
  - {kernel: pass, block: 4, grid: 2, arguments: [x, parts, {name: n, type: int, value: 8}]}
  - {kernel: pass, block: 4, grid: 1, repeat: 1 - FUSED, arguments: [parts, {name: y, type: float, size: 1}, n]}
  - {source: other.cu, kernel: show, block: 1, grid: 1, arguments: [y, null]}
)";
    const Resolver resolver = folder.resolver(text);
    const Variant variant = resolver.resolve(config_of({{"FUSED", 0}}));
    REQUIRE(variant.launches.size() == 3);
    CHECK(variant.programs.front().request.kernels.size() == 1);
    CHECK(buffers_of(variant.launches[1]) == Indices{1, 2});
    CHECK(variant.launches[1].arguments[2].parts.front().bytes == bytes_of({8}));
    CHECK(variant.launches[2].program == 1);
    CHECK(variant.launches[2].arguments[1].parts.front().kind == TypeKind::pointer);
    CHECK(numbers_in(variant.buffers[1].expected, variant.buffers[1].expected_type) == NumberList{8});
    CHECK(resolver.resolve(config_of({{"FUSED", 1}})).launches.size() == 2);
    CHECK_CONTAINS(folder.error(replaced(text, "[x, parts", "[x, part")), "did you mean 'parts'?");
    CHECK_CONTAINS(folder.error(text + "block: 4\n"), "belongs inside a step");
}

TEST_CASE("after swaps, the output's name goes to the buffer that was written last") {
    const JobFolder folder;
    const Resolver resolver =
        folder.resolver(with_arguments({"{name: from, type: float, size: 4, fill: 1, verify: false}",
                                        "{name: to, type: float, size: 4, expect: 2}"}) +
                        "parameters: {R: [2, 3]}\nrepeat: R\nswap: [from, to]\n");
    for (const std::int64_t repeats : {2, 3}) {
        const Variant variant = resolver.resolve(config_of({{"R", repeats}}));
        CHECK(buffers_of(variant.launches[1]) == Indices{1, 0});
        CHECK(variant.buffers[buffers_of(variant.launches.front())[0]].initial);
        const Buffer& last = variant.buffers[buffers_of(variant.launches.back())[1]];
        CHECK(last.name == "to");
        CHECK(last.expected);
    }
}

TEST_CASE("a struct asks the compiler where each member lies") {
    const Variant variant = JobFolder().variant(with_arguments({"{name: n, type: int, value: 1}", R"(name: p
    fields:
      - {name: shape, fields: [{name: width, type: int, value: 5}]}
      - {name: taps, type: float, value: [1, 2, 3]}
      - {name: bias, value: null}
      - {name: out, type: float, size: 2, expect: "p.shape.width * taps[i]"})"}));
    const std::vector<MemberRequest>& members = variant.programs.front().request.kernels.front().members;
    REQUIRE(members.size() == 4);
    CHECK(members[0].path == "shape.width");
    CHECK(members[3].parameter == 1);
    const std::vector<ArgumentPart>& parts = variant.launches.front().arguments[1].parts;
    CHECK(parts[1].bytes == bytes_of({1.0F, 2.0F, 3.0F}));
    CHECK_FALSE(parts[2].buffer);
    CHECK(parts[3].buffer == 0);
    CHECK(parts[3].member == 3);
    CHECK(numbers_in(variant.buffers.front().expected, Scalar::float32) == NumberList{5, 10});
}

TEST_CASE("the reference follows the parameters that change the answer, and no others") {
    const JobFolder folder;
    folder.write("plain.cu", "#define BLOCK 1\n");
    const std::string text = R"(source: k.cu
kernel: scale
parameters: {BLOCK: [32, 64], STEPS: [1, 2]}
default: {BLOCK: 64}
block: [BLOCK]
grid: [1]
arguments: [{name: x, type: half, size: 4, fill: random}, {name: y, type: half, size: 4}, {name: z, type: int, size: 1}]
reference: {source: plain.cu, repeat: STEPS, arguments: [{name: y, type: float}, x]}
)";
    const Resolver resolver = folder.resolver(text);
    const Config config = config_of({{"BLOCK", 32}, {"STEPS", 2}});
    const Variant reference = *resolver.reference(config);
    CHECK(reference.launches.size() == 2);
    CHECK(reference.launches.front().block == Extent{64, 1, 1});
    CHECK(reference.programs.front().request.parameters.empty());
    REQUIRE(reference.buffers.size() == 2);
    CHECK(reference.buffers[0].bytes() == 16);
    CHECK(reference.buffers[1].initial.id() == resolver.resolve(config).buffers[0].initial.id());
    CHECK_FALSE(folder.resolver(one_launch).reference({}));
    CHECK_CONTAINS(folder.error(replaced(text, "{name: y, type: float}, x", "{name: w, type: float, size: 4}")),
                   "would verify nothing");
}

TEST_CASE("a parameter from --set is checked against the default of the job's file") {
    const JobFolder folder;
    const std::string text = one_launch + "parameters: {A: [1, 2], B: [3, 4]}\ndefault: {A: 2}\n";
    const Resolver pinned = folder.resolver(text, {"A=7", "B=8"});
    const Config config = JobFolder::first_config(pinned.job());
    CHECK(to_string(config) == "A=7 B=8");
    CHECK(to_string(pinned.trusted(config)) == "A=2 B=3");
    CHECK(pinned.fingerprint(config) == folder.resolver(text).fingerprint(config_of({{"A", 2}, {"B", 3}})));
}

TEST_CASE("slicing keys count scalars, and tolerances reach their buffers") {
    const Variant variant = JobFolder().variant(
        with_arguments({"{name: x, type: float4, size: 8, fill: 0, per_block: 2, halo: 1}",
                        "{name: y, type: float4, size: 8, per_block: 2, feeds: x, tolerance: {absolute: 0.5}}",
                        "{name: top, type: int, size: 1, fill: 0, merge: max}"}) +
        "tolerance: 1e-3\n");
    CHECK(variant.buffers[0].slicing.per_block == 8);
    CHECK(variant.buffers[0].slicing.halo == 4);
    CHECK(variant.buffers[1].slicing.feeds == 0);
    CHECK(variant.buffers[2].slicing.merge == Merge::max);
    CHECK(variant.buffers[0].tolerance->relative == 1e-3);
    CHECK(variant.buffers[1].tolerance->absolute == 0.5);
    CHECK_FALSE(variant.buffers[2].tolerance);
}

TEST_CASE("the objective and the work follow the configuration") {
    const JobFolder folder;
    const std::string text =
        one_launch + "parameters: {STEPS: [4]}\nobjective: time / STEPS\nwork: {flops: 2 * STEPS}\n";
    const Config config = config_of({{"STEPS", 4}});
    CHECK(folder.resolver(text).score(config, 10) == 2.5);
    CHECK(folder.resolver(text).work(config).flops == 8);
    CHECK_FALSE(folder.resolver(text).work(config).bytes);
    CHECK(folder.resolver(one_launch).score({}, 10) == 10);
    CHECK_THROWS_WITH_AS((void)folder.resolver(replaced(text, "time / STEPS", "STEPS / time")).score(config, 10),
                         doctest::Contains("rise with time"), InputError);
}

} // namespace
} // namespace gputune
