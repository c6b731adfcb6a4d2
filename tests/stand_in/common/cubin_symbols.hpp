#pragma once

// The stand-in reads a cubin's ELF headers and symbol table, and never its code.

#include <map>
#include <set>
#include <string>
#include <string_view>

namespace gputune::stand_in {

struct CubinSymbols {
    std::set<std::string> functions;
    std::map<std::string, std::size_t> variable_sizes;
};

bool is_cubin(const void* image);
/// The driver is given no length, so it is worked out from the headers.
std::string_view bytes_of_cubin(const void* image);
/// 90 for sm_90.
int architecture_of_cubin(const void* image);
CubinSymbols symbols_of_cubin(const void* image);

} // namespace gputune::stand_in
