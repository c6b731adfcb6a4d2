#include "profiler/measure/staged.hpp"

#include "profiler/device/launch_checks.hpp"

#include <algorithm>

namespace gputune {
namespace {

Comparison bytes_equal(const std::byte* actual, const std::byte* expected, std::size_t count) {
    return {.poison = guard_byte, .count = count, .actual = actual, .expected = expected};
}

} // namespace

KernelCall make_call(const Variant& variant, std::size_t step, const std::vector<std::byte*>& addresses) {
    const Launch& launch = variant.launches.at(step);
    const CompiledKernel& kernel = kernel_of(variant, launch);
    KernelCall call{launch.kernel, launch.grid, launch.block, launch.shared};
    for (std::size_t index = 0; index < launch.arguments.size(); ++index) {
        std::string& bytes = call.arguments.emplace_back(kernel.parameters.at(index).size, '\0');
        for (const ArgumentPart& part : launch.arguments[index].parts) {
            const std::size_t offset = part.member ? kernel.members.at(*part.member).offset : 0;
            const char* value =
                part.buffer ? reinterpret_cast<const char*>(&addresses.at(*part.buffer)) : part.bytes.data();
            bytes.replace(offset, part.bytes.size(), value, part.bytes.size());
        }
    }
    return call;
}

std::vector<SymbolData> symbols_of(Workspace& workspace, const Program& program) {
    // Variables that the job does not fill are reset to their initial values, so that launches are independent.
    std::vector<SymbolData> symbols = workspace.symbols_as_loaded(program.binary.value());
    for (std::size_t index = 0; index < program.request.symbols.size(); ++index) {
        const Blob& data = program.variables.at(index).initial;
        std::shared_ptr<Allocation>& contents = symbols.at(index).contents;
        if (data.size() == contents->memory.size) {
            contents = workspace.upload(data);
        } else if (data) {
            // The job fills only the start of this variable.
            const Hash id = contents->holds + data.id();
            const auto whole = workspace.allocate(id, contents->memory.size, "gputune's copy of a variable");
            if (std::exchange(whole->holds, id).empty()) {
                workspace.device().copy(whole->memory.data.get(), contents->memory.data.get(), whole->memory.size, 0);
                workspace.device().copy(whole->memory.data.get(), data.bytes().data(), data.size(), 0);
            }
            contents = whole;
        }
    }
    return symbols;
}

void restore_all(Device& device, const std::vector<SymbolData>& symbols) {
    for (const SymbolData& symbol : symbols) {
        device.copy(symbol.address, symbol.contents->memory.data.get(), symbol.contents->memory.size, 0);
    }
}

Staged::Staged(Workspace& workspace, const Variant& variant, const std::string& owner)
    : device_(workspace.device()), variant_(variant), read_only_(variant.buffers.size()) {
    std::vector<std::byte*> addresses;
    for (const Buffer& buffer : variant.buffers) {
        buffers_.push_back(workspace.allocate("buffer " + owner + " " + buffer.name, buffer.bytes(), buffer.name));
        outputs_.push_back(
            {buffer, buffers_.back()->memory, buffer.initial ? workspace.upload(buffer.initial) : nullptr});
        addresses.push_back(buffers_.back()->memory.data.get());
    }
    for (const Program& program : variant.programs) {
        modules_.push_back(workspace.load(program.binary.value()));
        const std::vector<SymbolData> symbols = symbols_of(workspace, program);
        symbols_.insert(symbols_.end(), symbols.begin(), symbols.end());
        const std::vector<CompiledSymbol>& compiled = program.binary->symbols;
        for (const Buffer& variable : program.variables) {
            const auto found = std::ranges::find(compiled, variable.name, &CompiledSymbol::name);
            if (found != compiled.end()) {
                const SymbolData& symbol = symbols.at(found - compiled.begin());
                outputs_.push_back({variable, {{modules_.back(), symbol.address}, variable.bytes()}, symbol.contents});
            }
        }
    }
    for (std::size_t step = 0; step < variant.launches.size(); ++step) {
        calls_.push_back(make_call(variant, step, addresses));
    }
}

void Staged::restore_symbols() {
    restore_all(device_, symbols_);
}

void Staged::restore() {
    restore_symbols();
    for (std::size_t index = 0; index < buffers_.size(); ++index) {
        Allocation& buffer = *buffers_[index];
        if (outputs_[index].initial && buffer.holds != outputs_[index].initial->holds) {
            device_.copy(buffer.memory.data.get(), outputs_[index].initial->memory.data.get(), buffer.memory.size, 0);
            buffer.holds = outputs_[index].initial->holds;
        }
    }
}

void Staged::poison(std::uint8_t value) {
    poison_ = value;
    for (std::size_t index = 0; index < buffers_.size(); ++index) {
        const Memory& bytes = memory(index);
        device_.fill(bytes.data.get() - bytes.guard_before, guard_byte, bytes.guard_before);
        device_.fill(bytes.data.get() + bytes.size, guard_byte, bytes.guard_after);
        if (!outputs_[index].initial) {
            device_.fill(bytes.data.get(), value, bytes.size);
        }
    }
}

void Staged::launch(std::size_t first, std::size_t last) {
    mark_changed();
    for (std::size_t step = first; step < last; ++step) {
        module(step).launch(calls_[step]);
    }
}

void Staged::mark_read_only(std::size_t buffer) {
    read_only_.at(buffer) = true;
    buffers_[buffer]->holds = outputs_[buffer].initial->holds;
}

void Staged::mark_changed() {
    for (std::size_t index = 0; index < buffers_.size(); ++index) {
        if (!read_only_[index]) {
            buffers_[index]->holds.clear();
        }
    }
}

GuardedRun run_guarded(Staged& staged, Watch& watch, std::uint8_t poison, const QueueRun& run) {
    Device& device = staged.device();
    staged.restore();
    staged.poison(poison);
    device.flush_cache();
    GuardedRun result{watch.run(device, staged.variant().launches.size(), 1, [&] { run(staged); })};

    std::vector<Comparison> comparisons;
    for (const auto& [buffer, memory, initial] : staged.outputs()) {
        const std::byte* data = memory.data.get();
        comparisons.push_back(bytes_equal(data - memory.guard_before, nullptr, memory.guard_before));
        comparisons.push_back(bytes_equal(data + memory.size, nullptr, memory.guard_after));
        comparisons.push_back(
            bytes_equal(data, initial ? initial->memory.data.get() : data, initial ? memory.size : 0));
    }
    const std::vector<Difference> differences = device.compare(comparisons);
    auto difference = differences.begin();
    for (const auto& [buffer, memory, initial] : staged.outputs()) {
        if (difference[0].mismatches > 0) {
            throw KernelFailure(Status::wrong, fmt::format("it writes before the start of {}", buffer.name));
        }
        if (difference[1].mismatches > 0) {
            throw KernelFailure(Status::wrong,
                                fmt::format("it writes {0}[{1}], past the end of {0}, which has {2} elements",
                                            buffer.name, buffer.count + difference[1].first / size_of(buffer.type),
                                            buffer.count));
        }
        result.unchanged.push_back(initial && difference[2].mismatches == 0);
        difference += 3;
    }
    return result;
}

} // namespace gputune
