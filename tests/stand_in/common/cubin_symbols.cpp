#include "tests/stand_in/common/cubin_symbols.hpp"

#include <elf.h>

#include <algorithm>
#include <cstring>

namespace gputune::stand_in {
namespace {

template <class Entry>
Entry entry_of(const void* image, std::size_t table, std::size_t index) {
    Entry entry;
    std::memcpy(&entry, static_cast<const char*>(image) + table + index * sizeof entry, sizeof entry);
    return entry;
}

Elf64_Ehdr header_of(const void* image) {
    return entry_of<Elf64_Ehdr>(image, 0, 0);
}

} // namespace

bool is_cubin(const void* image) {
    return std::strncmp(static_cast<const char*>(image), ELFMAG, SELFMAG) == 0 && header_of(image).e_machine == EM_CUDA;
}

std::string_view bytes_of_cubin(const void* image) {
    const Elf64_Ehdr header = header_of(image);
    return {static_cast<const char*>(image), std::max(header.e_shoff + header.e_shnum * sizeof(Elf64_Shdr),
                                                      header.e_phoff + header.e_phnum * sizeof(Elf64_Phdr))};
}

int architecture_of_cubin(const void* image) {
    // Version 8 of the format moved it to the second byte of the flags.
    const Elf64_Ehdr header = header_of(image);
    return static_cast<int>((header.e_flags >> (header.e_ident[EI_ABIVERSION] >= 8 ? 8U : 0U)) & 0xffU);
}

CubinSymbols symbols_of_cubin(const void* image) {
    const Elf64_Ehdr header = header_of(image);
    CubinSymbols symbols;
    for (std::size_t section = 0; section < header.e_shnum; ++section) {
        const auto table = entry_of<Elf64_Shdr>(image, header.e_shoff, section);
        if (table.sh_type != SHT_SYMTAB) {
            continue;
        }
        const char* names =
            static_cast<const char*>(image) + entry_of<Elf64_Shdr>(image, header.e_shoff, table.sh_link).sh_offset;
        for (std::size_t index = 0; index < table.sh_size / sizeof(Elf64_Sym); ++index) {
            const auto symbol = entry_of<Elf64_Sym>(image, table.sh_offset, index);
            if (symbol.st_shndx == SHN_UNDEF || symbol.st_size == 0) {
                continue;
            }
            if (ELF64_ST_TYPE(symbol.st_info) == STT_FUNC) {
                symbols.functions.emplace(names + symbol.st_name);
            } else {
                symbols.variable_sizes.emplace(names + symbol.st_name, symbol.st_size);
            }
        }
    }
    return symbols;
}

} // namespace gputune::stand_in
