// Each function keeps its counts in registers and adds them to memory as it returns. The first active thread of a warp
// counts for the whole warp, so that few threads have anything to add.

#include "profiler/cuda/ptx_counting.hpp"

#include "profiler/base/error.hpp"
#include "profiler/base/text.hpp"
#include "profiler/cuda/ptx_cost.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cstddef>
#include <map>
#include <set>

namespace gputune {
namespace {

constexpr std::size_t word_bytes = sizeof(std::uint64_t);
using CountWords = std::array<std::uint64_t, sizeof(WorkCount) / word_bytes>;

struct Tally {
    CountWords each_thread{};
    CountWords each_warp{};

    void add(const PtxCost& cost) {
        const auto thread = std::bit_cast<CountWords>(cost.each_thread);
        const auto warp = std::bit_cast<CountWords>(cost.each_warp);
        std::ranges::transform(each_thread, thread, each_thread.begin(), std::plus());
        std::ranges::transform(each_warp, warp, each_warp.begin(), std::plus());
    }
};

bool leaves_function(const PtxStatement& statement) {
    return statement.opcode == "ret" || statement.opcode == "ret.uni" || statement.opcode == "exit";
}

struct Step {
    const PtxStatement* statement = nullptr;
    PtxCost cost;
    int words = 1; ///< The shared words that this load covers; 0 if it was merged into another load.
};

/// ptxas merges loads of four consecutive shared words, which are most of the loads in a tiled matrix product.
void join_shared_loads(std::vector<Step>& run) {
    std::map<std::pair<std::string_view, std::int64_t>, Step*> loads;
    for (Step& step : run) {
        const std::optional<PtxAccess>& access = step.cost.access;
        if (access && access->space == PtxSpace::shared && !access->writes && access->bytes == 4 &&
            step.statement->guard.empty()) {
            loads.emplace(std::pair(access->base, access->offset), &step);
        }
    }
    for (const auto& [address, first] : loads) {
        const auto& [base, offset] = address;
        const std::array others = {std::pair(base, offset + 4), std::pair(base, offset + 8),
                                   std::pair(base, offset + 12)};
        if (offset % 16 == 0 && std::ranges::all_of(others, [&](const auto& key) { return loads.contains(key); })) {
            first->words = 4;
            for (const auto& key : others) {
                loads.at(key)->words = 0;
            }
        }
    }
}

class FunctionCounter {
public:
    explicit FunctionCounter(const PtxFunction& function) : function_(function) {}

    std::string body() {
        std::vector<Step> run;
        for (const PtxStatement& statement : function_.statements) {
            if (statement.kind == PtxStatement::Kind::instruction) {
                run.push_back({&statement, cost_of(statement)});
            } else if (statement.opcode.starts_with(".reg")) {
                declare_registers(statement.operands);
            }
            if (statement.kind == PtxStatement::Kind::label || leaves_function(statement) ||
                statement.opcode.starts_with("bra") || statement.opcode.starts_with("brx")) {
                count_run(std::exchange(run, {}));
            }
        }
        count_run(std::move(run));

        std::string text = "\n.reg .b32 %gt_a, %gt_b, %gt_threads, %gt_warps;\n.reg .b64 %gt_at;\n.reg .pred %gt_p;\n";
        std::string flush;
        for (const std::size_t word : used_) {
            text += fmt::format(".reg .b64 %gt_sum{0};\nmov.u64 %gt_sum{0}, 0;\n", word);
            flush +=
                fmt::format("setp.ne.u64 %gt_p, %gt_sum{0}, 0;\n@%gt_p red.global.add.u64 [{1}+{2}], %gt_sum{0};\n",
                            word, counts_symbol, word * word_bytes);
        }
        const char* copied = function_.body.data();
        for (const PtxStatement& statement : function_.statements) {
            text.append(copied, statement.text.data() - copied).append(before_[&statement]);
            if (leaves_function(statement)) {
                text += guarded(statement.guard, flush);
            }
            copied = statement.text.data();
        }
        return text.append(copied, function_.body.data() + function_.body.size());
    }

private:
    /// Counts a basic block: a thread runs all of its instructions or none, except for predicated ones.
    void count_run(std::vector<Step> run) {
        join_shared_loads(run);
        Tally whole;
        for (Step& step : run) {
            std::string code;
            if (step.cost.access) {
                code = count_access(step);
            }
            if (!step.statement->guard.empty() && !step.statement->opcode.starts_with("bra")) {
                Tally own;
                own.add(std::exchange(step.cost, {}));
                code += count(own);
            }
            whole.add(step.cost);
            before_[step.statement] = guarded(step.statement->guard, code);
        }
        if (!run.empty()) {
            before_[run.front().statement].insert(0, count(whole));
        }
    }

    /// Returns the code for what depends on addresses, and leaves the rest in the step's cost.
    std::string count_access(Step& step) {
        const PtxAccess access = *step.cost.access;
        PtxCost bytes;
        PtxCost& known = access.space == PtxSpace::global ? step.cost : bytes;
        known.each_thread.bytes_read = access.reads ? access.bytes : 0;
        known.each_thread.bytes_written = access.writes ? access.bytes : 0;
        if (access.space == PtxSpace::shared) {
            step.cost.each_warp.memory_instructions = step.cost.each_warp.warp_instructions = 0;
            // A shared address may be in a register of either width, and only cvt takes both.
            return step.words == 0
                       ? ""
                       : fmt::format("{} %gt_a, {};\nadd.s32 %gt_a, %gt_a, {};\n",
                                     is_register(access.base) ? "cvt.u32.u32" : "mov.u32", access.base, access.offset) +
                             probe_shared(access, step.words, true);
        }
        const std::string address =
            fmt::format("mov.u64 %gt_at, {};\nadd.s64 %gt_at, %gt_at, {};\n", access.base, access.offset);
        if (access.space == PtxSpace::global) {
            return address + probe_global(access);
        }
        Tally tally;
        tally.add(bytes);
        return address + "isspacep.global %gt_p, %gt_at;\n" + guarded("%gt_p", count(tally) + probe_global(access)) +
               "isspacep.shared %gt_p, %gt_at;\n" +
               guarded("%gt_p", "cvt.u32.u64 %gt_a, %gt_at;\n" + probe_shared(access, 1, false));
    }

    std::string probe_global(const PtxAccess& access) {
        return fmt::format("mov.u32 %gt_b, {};\ncall (%gt_a), gputune_global, (%gt_at, %gt_b);\n",
                           access.writes ? 1 : 0) +
               add_field(offsetof(WorkCount, sectors), 0, 16) + add_field(offsetof(WorkCount, lines), 16, 16);
    }

    std::string probe_shared(const PtxAccess& access, int words, bool with_instructions) {
        std::string code = fmt::format("mov.u32 %gt_threads, {};\nmov.u32 %gt_warps, {};\n"
                                       "call (%gt_a), gputune_shared, (%gt_a, %gt_threads, %gt_warps);\n",
                                       std::countr_zero(std::max(4U, access.bytes)), words) +
                           add_field(offsetof(WorkCount, shared_cycles), 0, 16) +
                           add_field(offsetof(WorkCount, conflict_cycles), 16, 8);
        if (with_instructions) {
            code += add_field(offsetof(WorkCount, memory_instructions), 24, 8) +
                    add_field(offsetof(WorkCount, warp_instructions), 24, 8);
        }
        return code;
    }

    /// Adds some bits of a probe's answer to a field of WorkCount.
    std::string add_field(std::size_t offset, int first_bit, int bits) {
        return fmt::format("bfe.u32 %gt_b, %gt_a, {}, {};\n", first_bit, bits) + add(offset / word_bytes, "%gt_b", 1);
    }

    std::string add(std::size_t word, std::string_view count, std::uint64_t times) {
        if (times == 0) {
            return "";
        }
        used_.insert(word);
        return fmt::format("mad.wide.u32 %gt_sum{0}, {1}, {2}, %gt_sum{0};\n", word, count, times);
    }

    std::string count(const Tally& tally) {
        std::string sums;
        for (std::size_t word = 0; word < tally.each_thread.size(); ++word) {
            sums += add(word, "%gt_threads", tally.each_thread.at(word));
            sums += add(word, "%gt_warps", tally.each_warp.at(word));
        }
        return sums.empty() ? ""
                            : "activemask.b32 %gt_a;\nmov.u32 %gt_b, %lanemask_lt;\nand.b32 %gt_b, %gt_b, %gt_a;\n"
                              "setp.eq.u32 %gt_p, %gt_b, 0;\npopc.b32 %gt_a, %gt_a;\n"
                              "selp.u32 %gt_threads, %gt_a, 0, %gt_p;\nselp.u32 %gt_warps, 1, 0, %gt_p;\n" +
                                  sums;
    }

    std::string guarded(std::string_view guard, const std::string& code) {
        if (guard.empty() || code.empty()) {
            return code;
        }
        const std::string opposite = guard.starts_with('!') ? std::string(guard.substr(1)) : fmt::format("!{}", guard);
        return fmt::format("@{0} bra $gt_skip{1};\n{2}$gt_skip{1}:\n", opposite, labels_++, code);
    }

    /// ".b32 a, b<4>" gives "a" and "b".
    void declare_registers(std::string_view list) {
        while (!list.empty()) {
            const std::string_view item = list.substr(0, list.find(','));
            const std::string_view name = trim(item.substr(0, item.find('<')));
            registers_.insert(name.substr(name.find_last_of(" \t") + 1));
            list.remove_prefix(std::min(list.size(), item.size() + 1));
        }
    }

    /// Inline assembly may name its registers without the usual '%'.
    [[nodiscard]] bool is_register(std::string_view name) const {
        return name.starts_with('%') || registers_.contains(name) ||
               registers_.contains(name.substr(0, name.find_last_not_of("0123456789") + 1));
    }

    const PtxFunction& function_;
    std::map<const PtxStatement*, std::string> before_;
    std::set<std::size_t> used_;
    std::set<std::string_view> registers_;
    int labels_ = 0;
};

bool bounds_registers(std::string_view header) {
    return std::ranges::any_of(std::array{".maxntid", ".reqntid", ".maxnreg"},
                               [&](const char* bound) { return header.find(bound) != std::string_view::npos; });
}

} // namespace

std::string add_counting(std::string_view ptx) {
    const std::size_t preamble_end = ptx.find('\n', ptx.find("\n.address_size") + 1);
    if (ptx.find("\n.address_size") == std::string_view::npos || preamble_end == std::string_view::npos) {
        throw InputError("this is not PTX: it has no .address_size line");
    }
    const std::string_view module = ptx.substr(preamble_end + 1);
    std::string text = std::string(ptx.substr(0, preamble_end + 1)) + counting_probes();
    const char* copied = module.data();
    for (const PtxFunction& function : parse_ptx(module)) {
        if (!function.has_body) {
            continue;
        }
        text.append(copied, function.header.data() + function.header.size());
        // The counts must not cost so many registers that the kernel's block no longer fits.
        text += function.is_entry && !bounds_registers(function.header) ? "\n.maxnreg 64\n{" : "{";
        text += FunctionCounter(function).body();
        copied = function.body.data() + function.body.size();
    }
    return text.append(copied, module.data() + module.size());
}

} // namespace gputune
