#pragma once

// Enough of PTX's syntax to insert code into a module. Every view points into the module's text.

#include <cstdint>
#include <string_view>
#include <vector>

namespace gputune {

struct PtxStatement {
    enum class Kind : std::uint8_t { label, directive, instruction };

    Kind kind = Kind::instruction;
    std::string_view text;     ///< The whole statement, with its semicolon.
    std::string_view guard;    ///< "%p1" or "!%p1"; empty for an instruction that always runs.
    std::string_view opcode;   ///< "ld.global.f32", or a directive's name.
    std::string_view operands; ///< Without the semicolon.
};

struct PtxFunction {
    bool is_entry = false;
    bool has_body = false;   ///< A declaration has none.
    std::string_view header; ///< From ".entry" or ".func" to just before the opening brace or the semicolon.
    std::string_view body;   ///< Between the braces.
    std::vector<PtxStatement> statements;
};

/// The functions, in order. Throws InputError when one does not end.
std::vector<PtxFunction> parse_ptx(std::string_view ptx);

/// Whether the text is in this kernel, or in any function that is not a kernel, and so may be called by it.
bool kernel_mentions(std::string_view ptx, std::string_view kernel, std::string_view text);

/// Grid-wide synchronisation finds its workspace through these registers, which only a cooperative launch sets.
constexpr std::string_view grid_workspace_register = "%envreg";

} // namespace gputune
