#pragma once

// NVIDIA's names for the hardware counters that a verdict is drawn from. A chip may lack any of them.

#include <array>
#include <string>
#include <string_view>

namespace gputune::metric {

constexpr const char* duration_ns = "gpu__time_duration.sum";

// Percentages of a peak. The first two are Nsight Compute's "speed of light".
constexpr const char* compute = "sm__throughput.avg.pct_of_peak_sustained_elapsed";
constexpr const char* memory = "gpu__compute_memory_throughput.avg.pct_of_peak_sustained_elapsed";
constexpr const char* dram = "gpu__dram_throughput.avg.pct_of_peak_sustained_elapsed";
constexpr const char* l2 = "lts__throughput.avg.pct_of_peak_sustained_elapsed";
constexpr const char* l1 = "l1tex__throughput.avg.pct_of_peak_sustained_elapsed";
constexpr const char* issue = "sm__issue_active.avg.pct_of_peak_sustained_elapsed";
constexpr const char* tensor = "sm__pipe_tensor_cycles_active.avg.pct_of_peak_sustained_elapsed";
constexpr const char* double_unit = "sm__pipe_fp64_cycles_active.avg.pct_of_peak_sustained_elapsed";
constexpr const char* special_unit = "sm__inst_executed_pipe_xu.avg.pct_of_peak_sustained_elapsed";
constexpr const char* load_store_unit = "sm__inst_executed_pipe_lsu.avg.pct_of_peak_sustained_elapsed";
constexpr const char* occupancy = "sm__warps_active.avg.pct_of_peak_sustained_active";

constexpr const char* dram_bytes = "dram__bytes.sum";
constexpr const char* requested_bytes = "smsp__sass_data_bytes_mem_global.sum";
constexpr const char* sectors = "smsp__sass_sectors_mem_global.sum";
constexpr const char* shared_cycles = "l1tex__data_pipe_lsu_wavefronts_mem_shared.sum";
constexpr const char* conflict_cycles = "l1tex__data_bank_conflicts_pipe_lsu_mem_shared.sum";
constexpr const char* warp_instructions = "smsp__inst_executed.sum";
constexpr const char* thread_instructions = "smsp__thread_inst_executed.sum";
constexpr const char* cycles_per_issue = "smsp__average_warp_latency_per_inst_issued.ratio";
constexpr const char* barrier_cycles_per_issue = "smsp__average_warps_issue_stalled_barrier_per_issue_active.ratio";

inline constexpr std::array fixed = {duration_ns,
                                     compute,
                                     memory,
                                     dram,
                                     l2,
                                     l1,
                                     issue,
                                     tensor,
                                     double_unit,
                                     special_unit,
                                     load_store_unit,
                                     occupancy,
                                     dram_bytes,
                                     requested_bytes,
                                     sectors,
                                     shared_cycles,
                                     conflict_cycles,
                                     warp_instructions,
                                     thread_instructions,
                                     cycles_per_issue,
                                     barrier_cycles_per_issue};

/// Operations and classes of instruction, for `executed`.
inline constexpr std::array arithmetic = {"hadd",  "hmul",  "hfma",  "fadd", "fmul", "ffma",
                                          "fadd2", "fmul2", "ffma2", "dadd", "dmul", "dfma"};
inline constexpr std::array instruction_classes = {
    "fp16", "fp32", "fp64", "integer", "memory", "control", "conversion", "bit", "misc", "inter_thread_communication"};

/// How many times any thread ran an instruction.
inline std::string executed(std::string_view operation) {
    return "smsp__sass_thread_inst_executed_op_" + std::string(operation) + "_pred_on.sum";
}

/// Each chip has its own list of counters of tensor operations, by the type of their inputs.
constexpr std::string_view tensor_operations_prefix = "sm__ops_path_tensor_src_";

} // namespace gputune::metric
