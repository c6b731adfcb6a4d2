#include "profiler/cuda/cubin.hpp"

#include "profiler/base/error.hpp"

#include <algorithm>
#include <charconv>

namespace gputune {
namespace {

void require_intact(bool condition) {
    if (!condition) {
        throw SystemError("the compiler wrote a cubin that gputune cannot read");
    }
}

std::string_view part_of(std::string_view bytes, std::size_t offset, std::size_t size) {
    require_intact(offset <= bytes.size() && size <= bytes.size() - offset);
    return bytes.substr(offset, size);
}

template <class T>
T read_at(std::string_view bytes, std::size_t offset) {
    T value;
    part_of(bytes, offset, sizeof value).copy(reinterpret_cast<char*>(&value), sizeof value);
    return value;
}

/// 122, for "registers" in "Used 122 registers". ptxas leaves out what is zero.
int number_before(std::string_view text, std::string_view words) {
    const std::size_t end = text.find(fmt::format(" {}", words));
    int number = 0;
    if (end != std::string_view::npos && end > 0) {
        std::from_chars(text.data() + (text.find_last_not_of("0123456789", end - 1) + 1), text.data() + end, number);
    }
    return number;
}

} // namespace

Cubin::Cubin(std::string_view bytes) : bytes_(bytes) {
    require_intact(bytes.starts_with(ELFMAG));
    const auto header = read_at<Elf64_Ehdr>(bytes, 0);
    const std::string_view table = part_of(bytes, header.e_shoff, header.e_shnum * sizeof(Elf64_Shdr));
    for (std::size_t offset = 0; offset < table.size(); offset += sizeof(Elf64_Shdr)) {
        sections_.push_back(read_at<Elf64_Shdr>(table, offset));
    }
    section_names_ = header.e_shstrndx;
}

std::string_view Cubin::contents(const Elf64_Shdr& section) const {
    return part_of(bytes_, section.sh_offset, section.sh_size);
}

std::string_view Cubin::string_at(std::size_t table, std::size_t offset) const {
    require_intact(table < sections_.size() && offset < sections_[table].sh_size);
    const std::string_view rest = contents(sections_[table]).substr(offset);
    return rest.substr(0, rest.find('\0'));
}

std::vector<std::pair<std::string_view, Elf64_Sym>> Cubin::symbols() const {
    const auto table = std::ranges::find(sections_, SHT_SYMTAB, &Elf64_Shdr::sh_type);
    require_intact(table != sections_.end());
    std::vector<std::pair<std::string_view, Elf64_Sym>> all;
    for (std::size_t offset = 0; offset < table->sh_size; offset += sizeof(Elf64_Sym)) {
        const auto symbol = read_at<Elf64_Sym>(contents(*table), offset);
        all.emplace_back(string_at(table->sh_link, symbol.st_name), symbol);
    }
    return all;
}

std::optional<Elf64_Sym> Cubin::find_symbol(std::string_view name) const {
    const auto all = symbols();
    const auto found = std::ranges::find(all, name, &std::pair<std::string_view, Elf64_Sym>::first);
    return found == all.end() ? std::nullopt : std::optional(found->second);
}

std::vector<CompiledSymbol> Cubin::writable_variables() const {
    std::vector<CompiledSymbol> variables;
    for (const auto& [name, symbol] : symbols()) {
        // Skip string literals, the math library's tables, and gputune's own variables.
        const bool foreign = name.starts_with('$') || name.starts_with("__") || name.starts_with("gputune_");
        if (!foreign && ELF64_ST_TYPE(symbol.st_info) != STT_SECTION && symbol.st_size > 0 &&
            symbol.st_shndx < sections_.size() &&
            string_at(section_names_, sections_[symbol.st_shndx].sh_name).starts_with(".nv.global")) {
            variables.push_back({std::string(name), std::string(name), symbol.st_size});
        }
    }
    return variables;
}

std::optional<std::size_t> Cubin::size_of_variable(std::string_view name) const {
    const auto symbol = find_symbol(name);
    return symbol && ELF64_ST_TYPE(symbol->st_info) != STT_FUNC ? std::optional(symbol->st_size) : std::nullopt;
}

std::vector<std::uint64_t> Cubin::words_of_variable(std::string_view name) const {
    const auto symbol = find_symbol(name);
    require_intact(symbol && symbol->st_shndx < sections_.size() && symbol->st_size <= bytes_.size());
    const Elf64_Shdr& section = sections_[symbol->st_shndx];
    std::vector<std::uint64_t> words(symbol->st_size / sizeof(std::uint64_t));
    for (std::size_t index = 0; index < words.size() && section.sh_type != SHT_NOBITS; ++index) {
        words[index] = read_at<std::uint64_t>(contents(section), symbol->st_value + index * sizeof(std::uint64_t));
    }
    return words;
}

int Cubin::launch_bounds_of(const std::string& kernel) const {
    // NVIDIA does not document this section. Should it change, the driver still refuses the launch.
    struct Attribute {
        std::uint8_t format;
        std::uint8_t id;
        std::uint16_t value; ///< The length of what follows, for `has_payload`.
    };
    constexpr std::uint8_t has_payload = 4;
    constexpr std::uint8_t max_threads_id = 5;
    const auto section = std::ranges::find(
        sections_, ".nv.info." + kernel, [&](const Elf64_Shdr& one) { return string_at(section_names_, one.sh_name); });
    const std::string_view attributes = section == sections_.end() ? "" : contents(*section);
    for (std::size_t offset = 0; offset < attributes.size();) {
        const auto attribute = read_at<Attribute>(attributes, offset);
        offset += sizeof attribute;
        if (attribute.format == has_payload && attribute.id == max_threads_id) {
            const auto extent = read_at<std::array<std::uint32_t, 3>>(attributes, offset);
            return static_cast<int>(extent[0] * extent[1] * extent[2]);
        }
        offset += attribute.format == has_payload ? attribute.value : 0;
    }
    return 0;
}

Resources Cubin::resources_of(const std::string& kernel, std::string_view ptxas_log) const {
    constexpr std::string_view linker_heading = "Function properties for '";
    const auto report_in = [&](std::string_view log, std::string_view heading) {
        const std::string_view rest = log.substr(std::min(log.find(fmt::format("{}{}'", heading, kernel)), log.size()));
        return rest.substr(0, rest.find(heading, 1));
    };
    const std::string_view report =
        report_in(ptxas_log.substr(0, ptxas_log.find(linker_heading)), "Compiling entry function '");
    // After linking, only the linker's report includes the functions that the kernel calls. Its shared memory figure is
    // not used, since on some architectures it includes the reserved part.
    const std::string_view linked = report_in(ptxas_log, linker_heading);
    const auto either = [&](std::string_view words, std::string_view linker_words) {
        return std::max(number_before(report, words), number_before(linked, linker_words));
    };
    return {.registers = either("registers", "registers"),
            .static_shared = number_before(report, "bytes smem"),
            .local_bytes = either("bytes stack frame", "stack,"),
            .spill_bytes =
                std::int64_t{number_before(report, "bytes spill stores")} + number_before(report, "bytes spill loads"),
            .barriers = either("barriers", "barriers"),
            .max_threads = launch_bounds_of(kernel)};
}

} // namespace gputune
