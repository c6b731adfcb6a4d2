// What needs NVIDIA's compilers, and no GPU.

#include "profiler/classify/ceilings.hpp"
#include "profiler/client/executor.hpp"
#include "profiler/cuda/ptx_cost.hpp"
#include "profiler/cuda/ptx_counting.hpp"
#include "tests/support/sandbox.hpp"

#include <doctest/doctest.h>
#include <nlohmann/json.hpp>

using namespace gputune;

namespace {

PtxCost cost_of_line(const std::string& line) {
    static std::string module;
    module = ".func f()\n{\n" + line + "\n}";
    return cost_of(parse_ptx(module).at(0).statements.at(0));
}

} // namespace

TEST_CASE("--arch gives resources, occupancy and advice with no GPU, and stores nothing") {
    const Sandbox sandbox;
    const Json kernel = sandbox.json({"profile", example_job("matmul.yaml"), "--arch", "sm_90"})["kernels"][0];
    CHECK(kernel["registers"] > 16);
    CHECK(kernel["static_shared"] == 2 * 16 * 16 * 4);
    CHECK(kernel["occupancy"] > 0);
    CHECK(kernel["time_ms"].is_null());
    CHECK_FALSE(fs::exists(sandbox.path("gputune.db")));

    const Finished spilling = sandbox.run({"profile", example_job("matmul.yaml"), "--arch", "sm_90", "--set",
                                           "BLOCK_X=32", "--set", "BLOCK_Y=32", "--set", "TILE_X=4", "--set",
                                           "TILE_Y=8", "--set", "TILE_K=16", "--set", "PREFETCH=1"});
    CHECK_CONTAINS(spilling.out, "Each thread spills");
    CHECK_CONTAINS(spilling.out, "try a smaller TILE_X or TILE_Y");
    CHECK(sandbox.run({"profile", example_job("matmul.yaml"), "--arch", "sm_1"}).status == 2);
}

TEST_CASE("the ceiling kernels and a counting build of every kind of access compile, for old and new GPUs") {
    const std::string text = read_file(test_data("profile/accesses.cu"));
    for (const std::string architecture : {"sm_75", "sm_120"}) {
        const auto executor = open_compile_only_executor(architecture);
        for (CeilingProbe& probe : ceiling_probes(executor->info())) {
            const std::optional<Fault> fault = compile_variant(*executor, probe.variant);
            CHECK_MESSAGE(!fault, fault.value_or(Fault{}).reason);
        }
        const CompileResult counting =
            executor->compile({.sources = {.files = {{"accesses.cu", text}}, .hash = hash_bytes(text)},
                               .kernels = {{"strided"}},
                               .instrumentation = Instrumentation::counting},
                              {});
        CHECK_MESSAGE(counting.binary, counting.log);
    }
}

TEST_CASE("instructions are priced by their types and widths") {
    CHECK(cost_of_line("fma.rn.f32 %f1, %f2, %f3, %f4;").each_thread.float_flops == 2);
    CHECK(cost_of_line("fma.rn.bf16x2 %r1, %r2, %r3, %r4;").each_thread.half_flops == 4);
    CHECK(cost_of_line("div.rn.f64 %fd1, %fd2, %fd3;").each_thread.double_flops == 1);
    CHECK(cost_of_line("max.f32 %f1, %f2, %f3;").each_thread.float_flops == 0);
    CHECK(cost_of_line("mad.lo.s32 %r1, %r2, %r3, %r4;").each_thread.float_flops == 0);
    CHECK(cost_of_line("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {a}, {b};").each_warp.tensor_flops == 4096);

    const PtxAccess load = *cost_of_line("@!p ld.global.L2::128B.v2.f64 {%fd1, %fd2}, [%rd1+-16];").access;
    CHECK(load.base == "%rd1");
    CHECK(load.offset == -16);
    CHECK(load.bytes == 16);
    CHECK((load.space == PtxSpace::global && load.reads && !load.writes));
    const PtxAccess copy = *cost_of_line("cp.async.cg.shared.global [%r1], [%rd2], 16, %r3;").access;
    CHECK((copy.base == "%rd2" && copy.bytes == 16 && copy.space == PtxSpace::global));
    CHECK_FALSE(cost_of_line("ld.param.u64 %rd1, [k_param_0];").access);
}

TEST_CASE("PTX that is cut short anywhere is refused or rewritten, and nothing worse") {
    const std::string whole =
        ".version 8.0\n.target sm_80\n.address_size 64\n.entry k(.param .u64 p)\n{\n.reg .b64 a;\n"
        "L: /* } */ @!q ld.u32 r, [a+4]; // ;\n.loc 1 2 3\n{ .pragma \"}\"; bra L; }\nret;\n}\n";
    CHECK_CONTAINS(add_counting(whole), "isspacep.global");
    for (std::size_t length = whole.find(".entry") + 6; length < whole.size() - 1; ++length) {
        CHECK_THROWS_AS(add_counting(whole.substr(0, length)), InputError);
    }
}
