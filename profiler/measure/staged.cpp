#include "profiler/measure/staged.hpp"

#include "profiler/device/launch_checks.hpp"

namespace gputune {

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
    // Variables that the job does not fill get their first values back, or a launch would see what the last left.
    std::vector<SymbolData> symbols = workspace.symbols_as_loaded(program.binary.value());
    for (std::size_t index = 0; index < program.symbol_data.size(); ++index) {
        symbols.at(index).contents = workspace.upload(program.symbol_data[index]);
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
        initials_.push_back(buffer.initial ? workspace.upload(buffer.initial) : nullptr);
        addresses.push_back(buffers_.back()->memory.data.get());
    }
    for (const Program& program : variant.programs) {
        modules_.push_back(workspace.load(program.binary.value()));
        const std::vector<SymbolData> symbols = symbols_of(workspace, program);
        symbols_.insert(symbols_.end(), symbols.begin(), symbols.end());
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
        if (initials_[index] && buffer.holds != initials_[index]->holds) {
            device_.copy(buffer.memory.data.get(), initials_[index]->memory.data.get(), buffer.memory.size, 0);
            buffer.holds = initials_[index]->holds;
        }
    }
}

std::optional<std::string> Staged::changed_symbol() const {
    std::size_t first = 0;
    for (const Program& program : variant_.programs) {
        for (std::size_t index = 0; index < program.symbol_data.size(); ++index) {
            const SymbolData& symbol = symbols_[first + index];
            const Memory& data = symbol.contents->memory;
            const Comparison comparison{.count = data.size, .actual = symbol.address, .expected = data.data.get()};
            if (device_.compare({&comparison, 1}).front().mismatches > 0) {
                return program.binary->symbols[index].name;
            }
        }
        first += program.binary->symbols.size();
    }
    return std::nullopt;
}

void Staged::poison(std::uint8_t value) {
    poison_ = value;
    for (std::size_t index = 0; index < buffers_.size(); ++index) {
        const Memory& bytes = memory(index);
        device_.fill(bytes.data.get() - bytes.guard_before, guard_byte, bytes.guard_before);
        device_.fill(bytes.data.get() + bytes.size, guard_byte, bytes.guard_after);
        if (!initials_[index]) {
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
    buffers_[buffer]->holds = initials_[buffer]->holds;
}

void Staged::mark_changed() {
    for (std::size_t index = 0; index < buffers_.size(); ++index) {
        if (!read_only_[index]) {
            buffers_[index]->holds.clear();
        }
    }
}

} // namespace gputune
