#include "profiler/cuda/ptx_slicing.hpp"

#include "profiler/base/error.hpp"
#include "profiler/base/text.hpp"
#include "profiler/cuda/ptx_text.hpp"

#include <algorithm>

namespace gputune {
namespace {

constexpr std::string_view shifted_register = "%ctaid";
constexpr std::string_view replaced_register = "%nctaid";

void refuse_joint_blocks(std::string_view ptx, const std::string& kernel) {
    constexpr std::string_view clusters = "uses clusters of blocks";
    constexpr std::pair<std::string_view, std::string_view> markers[] = {
        {grid_workspace_register, "synchronises across the grid"},
        {"%cluster", clusters},
        {"%nclusterid", clusters},
        {".reqnctapercluster", clusters},
        {"barrier.cluster", clusters},
        {"clusterlaunchcontrol", "takes over the work of other blocks"},
        {"cudaCDP2", "launches other kernels"}};
    for (const auto& [marker, reason] : markers) {
        if (kernel_mentions(ptx, kernel, marker)) {
            throw InputError("the source {}, so its grid cannot be cut into ranges", reason);
        }
    }
}

bool reads_grid(const PtxStatement& statement) {
    return statement.operands.find(shifted_register) != std::string_view::npos ||
           statement.operands.find(replaced_register) != std::string_view::npos;
}

/// Wraps the statement in a new scope, where it reads registers that hold the whole grid's values.
std::string reading_whole_grid(std::string statement, std::string_view space) {
    std::string before = "{ .reg .u32 %gputune_word<7>; ";
    for (int word = 0; word < 6; ++word) {
        const std::string special =
            fmt::format("{}.{}", word < 3 ? shifted_register : replaced_register, "xyz"[word % 3]);
        if (statement.find(special) == std::string::npos) {
            continue;
        }
        before += fmt::format("ld.{0}.u32 %gputune_word{1}, [gputune_slice_{0}+{2}]; ", space, word, 4 * word);
        if (word < 3) {
            before +=
                fmt::format("mov.u32 %gputune_word6, {0}; add.u32 %gputune_word{1}, %gputune_word{1}, %gputune_word6; ",
                            special, word);
        }
        for (std::size_t at = statement.find(special); at != std::string::npos; at = statement.find(special)) {
            statement.replace(at, special.size(), fmt::format("%gputune_word{}", word));
        }
    }
    if (reads_grid({.operands = statement})) {
        throw InputError("the source reads its place in the grid in a way that cannot be shifted: {}", statement);
    }
    return before + statement + " }";
}

std::string with_slice_parameter(std::string_view header) {
    const std::string parameter = fmt::format(".param .align 4 .b8 gputune_slice_param[{}]", sizeof(SliceArgument));
    const std::size_t open = header.find('(');
    const std::size_t close = header.find(')');
    if (close == std::string_view::npos) {
        throw InputError("a kernel has no list of parameters to add to: {}", header);
    }
    const bool has_others = !trim(header.substr(open + 1, close - open - 1)).empty();
    return fmt::format("{}{}{}{}", header.substr(0, close), has_others ? "," : "", parameter, header.substr(close));
}

/// Every thread stores the same words before it reads any, so no barrier is needed.
std::string sharing_the_slice() {
    std::string code = "{ .reg .u32 %gputune_word; ";
    for (std::size_t offset = 0; offset < sizeof(SliceArgument); offset += 4) {
        code += fmt::format("ld.param.u32 %gputune_word, [gputune_slice_param+{0}]; "
                            "st.shared.u32 [gputune_slice_shared+{0}], %gputune_word; ",
                            offset);
    }
    return code + "}\n";
}

} // namespace

std::string add_slicing(std::string_view ptx, std::span<const std::string> kernels) {
    for (const std::string& kernel : kernels) {
        refuse_joint_blocks(ptx, kernel);
    }
    const std::vector<PtxFunction> functions = parse_ptx(ptx);
    // A function that was not inlined cannot see its kernel's parameters, and finds them in shared memory.
    const bool through_shared = std::ranges::any_of(functions, [](const PtxFunction& function) {
        return !function.is_entry && std::ranges::any_of(function.statements, reads_grid);
    });

    std::string sliced;
    std::size_t copied = 0;
    const auto replace = [&](std::string_view part, const std::string& by) {
        const auto start = static_cast<std::size_t>(std::to_address(part.begin()) - ptx.data());
        sliced.append(ptx.substr(copied, start - copied)).append(by);
        copied = start + part.size();
    };
    if (through_shared) {
        replace(ptx.substr(ptx.find('\n', ptx.find(".address_size")), 0),
                fmt::format("\n.shared .align 4 .b8 gputune_slice_shared[{}];", sizeof(SliceArgument)));
    }
    for (const PtxFunction& function : functions) {
        if (function.is_entry) {
            replace(function.header, with_slice_parameter(function.header));
        }
        if (function.is_entry && function.has_body && through_shared) {
            replace(function.body.substr(0, 0), sharing_the_slice());
        }
        for (const PtxStatement& statement : function.statements) {
            if (reads_grid(statement)) {
                replace(statement.text,
                        reading_whole_grid(std::string(statement.text), function.is_entry ? "param" : "shared"));
            }
        }
    }
    return sliced.append(ptx.substr(copied));
}

} // namespace gputune
