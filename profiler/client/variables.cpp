#include "profiler/client/variables.hpp"

#include "profiler/device/launch_checks.hpp"

#include <algorithm>

namespace gputune {

Scalar VariableFinder::type_of(const CompiledSymbol& variable, const Program& program, Executor& executor,
                               const std::stop_token& stop) {
    const std::scoped_lock lock(mutex_);
    if (!types_.contains({variable.name, variable.size})) {
        CompileRequest request = program.request;
        request.symbols.clear();
        std::vector<Scalar*> wanted;
        for (const CompiledSymbol& other : program.binary->symbols) {
            const auto [entry, is_new] = types_.try_emplace({other.name, other.size}, Scalar::uint8);
            if (is_new && other.name.find('(') == std::string::npos) {
                request.symbols.push_back(other.name);
                wanted.push_back(&entry->second);
            }
        }
        try {
            const std::optional<Binary> typed = wanted.empty() ? std::nullopt : executor.compile(request, stop).binary;
            for (std::size_t index = 0; typed && index < wanted.size(); ++index) {
                *wanted[index] = typed->symbols.at(index).type.value_or(Scalar::uint8);
            }
        } catch (const Error&) {
            // A cancelled visit must not leave the placeholder type (bytes) in the cache.
            types_.clear();
            throw;
        }
    }
    return types_.at({variable.name, variable.size});
}

void VariableFinder::add_to(Variant& variant, Executor& executor, const std::stop_token& stop) {
    for (Program& program : variant.programs) {
        for (const CompiledSymbol& symbol : program.binary.value().symbols) {
            auto variable = std::ranges::find(program.variables, symbol.name, &Buffer::name);
            if (variable == program.variables.end()) {
                const Scalar type = type_of(symbol, program, executor, stop);
                variable =
                    program.variables.insert(variable, {.name = symbol.name,
                                                        .type = type,
                                                        .tolerance = is_floating(type) ? tolerance_ : std::nullopt,
                                                        .is_variable = true});
            }
            variable->count = variable->expected ? variable->count : symbol.size / size_of(variable->type);
            variable->verify = symbol.writable ? variable->verify : Verify::never;
        }
    }
    count_terms(variant);
}

} // namespace gputune
