#include "profiler/cuda/ptx_cost.hpp"

#include "profiler/base/text.hpp"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <string>

namespace gputune {
namespace {

/// An opcode such as "ld.global.v4.f32", split into parts. "shared::cta" counts as "shared".
class Opcode {
public:
    explicit Opcode(std::string_view text) {
        while (!text.empty()) {
            const std::string_view part = text.substr(0, text.find('.'));
            parts_.push_back(part.substr(0, part.find("::")));
            text.remove_prefix(std::min(text.size(), part.size() + 1));
        }
    }

    [[nodiscard]] bool is(std::initializer_list<std::string_view> names) const {
        return !parts_.empty() && std::ranges::find(names, parts_.front()) != names.end();
    }
    [[nodiscard]] bool has(std::initializer_list<std::string_view> suffixes) const {
        return std::ranges::find_first_of(parts_, suffixes) != parts_.end();
    }
    [[nodiscard]] unsigned vector_width() const { return has({"v8"}) ? 8 : has({"v4"}) ? 4 : has({"v2"}) ? 2 : 1; }
    [[nodiscard]] unsigned packed_width() const { return has({"f16x2", "bf16x2", "f32x2"}) ? 2 : 1; }
    [[nodiscard]] bool is_half() const { return has({"f16", "bf16", "f16x2", "bf16x2"}); }
    [[nodiscard]] bool is_floating() const { return is_half() || has({"f32", "f32x2", "f64"}); }

    [[nodiscard]] unsigned element_bytes() const {
        if (has({"b8", "u8", "s8"})) {
            return 1;
        }
        if (has({"b16", "u16", "s16", "f16", "bf16"})) {
            return 2;
        }
        return has({"b128"}) ? 16 : has({"b64", "u64", "s64", "f64"}) ? 8 : 4;
    }

    /// The product of the extents in "m16n8k16".
    [[nodiscard]] std::uint64_t matrix_volume() const {
        for (const std::string_view part : parts_) {
            unsigned m = 0;
            unsigned n = 0;
            unsigned k = 0;
            if (std::sscanf(std::string(part).c_str(), "m%un%uk%u", &m, &n, &k) == 3) {
                return std::uint64_t{m} * n * k;
            }
        }
        return 0;
    }

private:
    std::vector<std::string_view> parts_;
};

void add_flops(PtxCost& cost, const Opcode& opcode, std::uint64_t operations) {
    WorkCount& work = cost.each_thread;
    (opcode.has({"f64"}) ? work.double_flops
     : opcode.is_half()  ? work.half_flops
                         : work.float_flops) += operations * opcode.packed_width();
}

/// The last "[base+offset]" among the operands.
PtxAccess address_in(std::string_view operands) {
    operands = operands.substr(operands.rfind('[') + 1);
    const std::string_view inside = operands.substr(0, operands.find(']'));
    const std::size_t plus = inside.find('+');
    PtxAccess access{.base = trim(inside.substr(0, plus))};
    if (plus != std::string_view::npos) {
        access.offset = std::strtoll(std::string(inside.substr(plus + 1)).c_str(), nullptr, 0);
    }
    return access;
}

void price_access(PtxCost& cost, const Opcode& opcode, std::string_view operands) {
    if (opcode.has({"param", "const"})) {
        // Usually folded into an operand of the instruction that uses it.
        cost.each_warp.warp_instructions = 0;
        return;
    }
    cost.each_warp.memory_instructions = 1;
    if (opcode.has({"local"})) {
        cost.each_warp.lines = std::max(1U, opcode.element_bytes() * opcode.vector_width() / 4);
        return;
    }
    PtxAccess access = address_in(operands);
    access.space = opcode.has({"global"})   ? PtxSpace::global
                   : opcode.has({"shared"}) ? PtxSpace::shared
                                            : PtxSpace::generic;
    access.bytes = opcode.element_bytes() * opcode.vector_width();
    access.reads = !opcode.is({"st"});
    access.writes = opcode.is({"st", "atom", "red"});
    if (opcode.is({"cp"})) {
        const std::string_view after = operands.substr(operands.rfind(']') + 1);
        access.bytes = std::strtoul(std::string(after.substr(after.find(',') + 1)).c_str(), nullptr, 0);
    }
    if (opcode.is({"atom", "red"}) && opcode.has({"add"}) && opcode.is_floating()) {
        add_flops(cost, opcode, opcode.vector_width());
    }
    cost.access = access;
}

void price_floating(PtxCost& cost, const Opcode& opcode) {
    WorkCount& warp = cost.each_warp;
    const bool wide = opcode.has({"f64"});
    std::uint64_t& unit = wide ? warp.double_instructions : warp.float_instructions;
    if (opcode.is({"add", "sub", "mul", "fma", "mad"})) {
        add_flops(cost, opcode, opcode.is({"fma", "mad"}) ? 2 : 1);
        unit = 1;
    } else if (opcode.is({"div", "rcp", "sqrt", "rsqrt", "sin", "cos", "lg2", "ex2", "tanh"})) {
        add_flops(cost, opcode, 1);
        // A correctly rounded result is the special function unit's guess and some steps of Newton's method.
        unit = opcode.has({"approx", "full"}) ? (opcode.has({"ftz"}) ? 0 : 2) : wide ? 8 : 5;
        warp.special_instructions = 1;
        warp.warp_instructions = 1 + unit * 3 / 2;
    } else if (opcode.is({"neg", "abs"})) {
        warp.warp_instructions = 0;
    }
}

void price_matrix(PtxCost& cost, const Opcode& opcode) {
    WorkCount& warp = cost.each_warp;
    if (opcode.is({"mma"}) || opcode.has({"mma", "mma_async"})) {
        const bool four_at_once = opcode.has({"m8n8k4"}) && !opcode.has({"f64"});
        const std::uint64_t flops = 2 * opcode.matrix_volume();
        warp.tensor_flops = opcode.is({"wgmma"}) ? flops / 4 : four_at_once ? flops * 4 : flops;
    } else if (opcode.has({"load", "store"}) || opcode.is({"ldmatrix", "stmatrix"})) {
        warp.memory_instructions = 1;
        const bool shared = opcode.has({"shared"}) || !opcode.is({"wmma"});
        (shared ? warp.shared_cycles : warp.opaque_accesses) = opcode.has({"x1"}) ? 1 : opcode.has({"x2"}) ? 2 : 4;
    }
}

} // namespace

PtxCost cost_of(const PtxStatement& instruction) {
    const Opcode opcode(instruction.opcode);
    PtxCost cost;
    WorkCount& warp = cost.each_warp;
    warp.warp_instructions = 1;
    if (opcode.is({"ld", "ldu", "st", "atom", "red"}) || (opcode.is({"cp"}) && opcode.has({"ca", "cg"}))) {
        price_access(cost, opcode, instruction.operands);
    } else if (opcode.is({"tex", "tld4", "suld", "sust"}) || (opcode.has({"bulk"}) && opcode.has({"global"}))) {
        warp.opaque_accesses = 1;
    } else if (opcode.is({"mma", "wmma", "wgmma", "ldmatrix", "stmatrix"})) {
        price_matrix(cost, opcode);
    } else if (opcode.is({"mov", "cvta"}) || (opcode.is({"mul"}) && opcode.has({"wide"}))) {
        // Copies vanish in register allocation, and a widening product joins the sum that makes it an address.
        warp.warp_instructions = 0;
    } else if (opcode.is({"shfl", "bar", "barrier"})) {
        warp.memory_instructions = warp.shared_cycles = 1;
    } else if (opcode.is({"cvt"})) {
        warp.special_instructions = opcode.has({"f64", "rzi", "rni", "rmi", "rpi"}) ? 1 : 0;
    } else if (opcode.is_floating()) {
        price_floating(cost, opcode);
    } else if (opcode.is({"div", "rem"})) {
        warp.warp_instructions = opcode.element_bytes() == 8 ? 30 : 18;
        warp.special_instructions = 3;
    }
    cost.each_thread.thread_instructions = warp.warp_instructions;
    return cost;
}

} // namespace gputune
