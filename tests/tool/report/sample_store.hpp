#pragma once

#include "db/plans.hpp"
#include "db/profiles.hpp"
#include "tests/db/samples.hpp"
#include "tests/support/sandbox.hpp"

namespace gputune::samples {

inline const std::string hostile_job = R"(=cmd|'/C calc'!A0 "q", </script><img src=x onerror="document.title='run'">)";
inline const std::string hostile_kernel = "blur<float, \"\\\">";
inline const std::string hostile_token = "@SUM(1) <b>*x*</b>";
inline const std::string hostile_reason = "-1+1 \033[31m<!-- | `x`\nsecond line \xff";

/// TILE matters most, then UNROLL, and IDLE not at all. Of 24 configurations, the two with TILE=64 and UNROLL=4 fail.
inline void add_matmul(const Store& store) {
    const Context where = context(1024, "v2", "matmul");
    tune(store, context(1024, "v1", "matmul"), {{"TILE", 16}, {"UNROLL", 1}, {"IDLE", 0}}, 3);
    const std::vector<Parameter> parameters = {{"TILE", {8, 16, 32, 64}}, {"UNROLL", {1, 2, 4}}, {"IDLE", {0, 1}}};
    Run run(store, where, {.commit = "fedcba987654+", .strategy = "exhaustive", .parameters = parameters, .space = 24});
    for (const auto& [tile, slowdown] : {std::pair(8, 8), {16, 3}, {32, 1}, {64, 2}}) {
        for (const int unroll : {1, 2, 4}) {
            for (const int idle : {0, 1}) {
                const Config config = {{"TILE", tile}, {"UNROLL", unroll}, {"IDLE", idle}};
                run.add(tile * unroll == 256 ? failed(config, Status::wrong, fmt::format("c[{}] is 0", 99 + idle))
                                             : timed(config, slowdown * (1 + 1.0 / unroll) + 0.01 * idle),
                        0);
            }
        }
    }
    Winner best = winner({{"TILE", 32}, {"UNROLL", 4}, {"IDLE", 0}}, 1.25);
    best.default_config = {{"TILE", 32}, {"UNROLL", 1}, {"IDLE", 0}};
    run.add(timed(best.config, 1.25), 0);
    run.finish("exhausted", best);

    save_ceilings(store, where.device, {{{"dram", 3e12}, {"l2", 6e12}}, {{"fp32", 6e13}}});
    save_profile(store,
                 {where,
                  {},
                  "",
                  {{"matmul", "default", *best.default_config, 1, 2.5, 2.5, "memory", "estimate", 2e10, 4e9, "fp32"},
                   {"matmul", "tuned", best.config, 1, 1.25, 1.25, "compute", "estimate", 2e10, 1e8, "fp32"}}});
}

inline void add_hostile(const Store& store) {
    Context where = context(5, "v1", hostile_job);
    where.kernels = {hostile_kernel};
    where.device = gpu("Other <GPU>");
    Run run(store, where, {.parameters = {{"+T", {hostile_token, -3}}}, .space = 2});
    run.add(timed({{"+T", hostile_token}}, 1), 0);
    run.add(failed({{"+T", -3}}, Status::compile, hostile_reason), 0);
    run.finish("exhausted", winner({{"+T", hostile_token}}, 1));
    save_profile(store, {{.job = "app", .device = where.device},
                         {"./app", hostile_token},
                         "",
                         {{.name = hostile_kernel, .time_ms = 1, .total_ms = 9}}});
    save_plan(store, {"schedule",
                      hostile_token,
                      "print",
                      "Other <GPU>",
                      2,
                      3,
                      "{}",
                      {{hostile_job, hostile_kernel, 0, 1}, {"stream 1", "b", 0.5, 2}}});
}

struct FilledStore {
    FilledStore() {
        const Store store = Store::open_to_write(box.path("gputune.db"));
        add_hostile(store);
        add_matmul(store);
    }

    Sandbox box;
};

} // namespace gputune::samples
