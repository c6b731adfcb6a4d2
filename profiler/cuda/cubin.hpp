#pragma once

#include "profiler/device/binary.hpp"

#include <elf.h>

#include <string_view>

namespace gputune {

/// Reads a cubin, which is an ELF file. Throws SystemError for one that is damaged. The bytes must outlive this.
class Cubin {
public:
    explicit Cubin(std::string_view bytes);

    /// Nothing if there is no such variable.
    [[nodiscard]] std::optional<std::size_t> size_of_variable(std::string_view name) const;
    [[nodiscard]] std::vector<std::uint64_t> words_of_variable(std::string_view name) const;
    /// The user's __device__ variables, by their lowered names.
    [[nodiscard]] std::vector<CompiledSymbol> writable_variables() const;
    /// Spills and the stack frame size are reported only in the log of `ptxas -v`.
    [[nodiscard]] Resources resources_of(const std::string& kernel, std::string_view ptxas_log) const;

private:
    [[nodiscard]] std::string_view contents(const Elf64_Shdr& section) const;
    [[nodiscard]] std::string_view string_at(std::size_t table, std::size_t offset) const;
    [[nodiscard]] std::vector<std::pair<std::string_view, Elf64_Sym>> symbols() const;
    [[nodiscard]] std::optional<Elf64_Sym> find_symbol(std::string_view name) const;
    [[nodiscard]] int launch_bounds_of(const std::string& kernel) const;

    std::string_view bytes_;
    std::vector<Elf64_Shdr> sections_;
    std::size_t section_names_ = 0;
};

} // namespace gputune
