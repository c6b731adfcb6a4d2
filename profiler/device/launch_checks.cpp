#include "profiler/device/launch_checks.hpp"

#include "profiler/base/error.hpp"
#include "profiler/base/text.hpp"
#include "profiler/device/occupancy.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

namespace gputune {
namespace {

std::optional<std::string> broken_extent(std::string_view what, const Extent& extent, const Extent& limit) {
    for (std::size_t axis = 0; axis < extent.size(); ++axis) {
        if (extent[axis] < 1 || extent[axis] > limit[axis]) {
            return fmt::format("the {} is {} along {}, and must be from 1 to {}", what, extent[axis], "xyz"[axis],
                               limit[axis]);
        }
    }
    return std::nullopt;
}

std::string describe_type(TypeKind kind, std::size_t size) {
    switch (kind) {
    case TypeKind::pointer: return "a pointer";
    case TypeKind::integer: return fmt::format("an integer of {}", count_of(size, "byte"));
    case TypeKind::floating: return fmt::format("a floating-point number of {} bytes", size);
    case TypeKind::other: break;
    }
    return fmt::format("a value of {}", count_of(size, "byte"));
}

/// Whether a kernel that takes a pointer to `wanted` may mean to get numbers of another type. Integers often carry the
/// bits of something else: halves as uint16 or in pairs, floats for atomicMax, several of anything for a wide load.
bool may_carry(Scalar wanted, std::size_t element_size, Scalar given) {
    if (wanted == Scalar::float32 || wanted == Scalar::float64) {
        return false;
    }
    if (is_floating(wanted)) {
        return !is_floating(given) && (size_of(given) <= size_of(wanted) || size_of(given) == element_size);
    }
    // Reading NumPy's int64 as `int` makes every other index zero, and nothing faults.
    const bool reads_numbers = wanted == Scalar::int16 || wanted == Scalar::int32;
    return !reads_numbers || is_floating(given) || size_of(given) <= size_of(wanted);
}

/// Integers of the same width differ only in the meaning of their top bit.
void check_sign(const CompiledKernel& kernel, const ArgumentPart& part, Scalar wanted) {
    std::uint64_t aligned = 0;
    part.bytes.copy(reinterpret_cast<char*>(&aligned), sizeof aligned);
    const auto text = [&](Scalar type) {
        return type == Scalar::uint64 ? std::to_string(aligned)
                                      : std::to_string(load_scalar<std::int64_t>(part.bytes.data(), type, 0));
    };
    if (text(part.type) != text(wanted)) {
        throw InputError(
            "the job gives '{}' as {}, but kernel {} takes {} there, and would get {}: change its `value`, "
            "or the kernel's type",
            part.name, text(part.type), kernel.name, name_of(wanted), text(wanted));
    }
}

void check_part(const CompiledKernel& kernel, const ArgumentPart& part, const Slot& slot) {
    const bool kinds_differ = slot.kind != TypeKind::other && part.kind != TypeKind::other && slot.kind != part.kind;
    if (kinds_differ || slot.size != part.bytes.size()) {
        const bool pointers_differ = (slot.kind == TypeKind::pointer) != (part.kind == TypeKind::pointer);
        throw InputError("the job gives '{}' as {}, but kernel {} takes {} there: {}", part.name,
                         describe_type(part.kind, part.bytes.size()), kernel.name, describe_type(slot.kind, slot.size),
                         pointers_differ
                             ? "check the arguments' order, and that a buffer has `size` and a scalar `value`"
                             : "change its `type`, or check the arguments' order");
    }
    const Scalar wanted = slot.type.value_or(part.type);
    if (wanted == part.type) {
        return;
    }
    if (part.buffer && !may_carry(wanted, slot.element_size, part.type)) {
        throw InputError(
            "the job gives '{}' as a buffer of {}, but kernel {} takes a pointer to {} there: change its `type`",
            part.name, name_of(part.type), kernel.name, name_of(wanted));
    }
    if (part.kind == TypeKind::integer && slot.kind == TypeKind::integer && size_of(part.type) == slot.size) {
        check_sign(kernel, part, wanted);
    }
    if (part.kind == TypeKind::pointer ? is_floating(wanted) && is_floating(part.type)
                                       : is_floating(wanted) || is_floating(part.type)) {
        throw InputError("the job gives '{}' as {}, but kernel {} takes {} there: change its `type`", part.name,
                         name_of(part.type), kernel.name, name_of(wanted));
    }
}

} // namespace

const CompiledKernel& kernel_of(const Variant& variant, const Launch& launch) {
    return variant.programs.at(launch.program).binary.value().kernels.at(launch.kernel);
}

std::optional<std::string> broken_launch_limit(const Launch& launch, const Resources& resources,
                                               const DeviceInfo& device) {
    if (auto reason = broken_extent("block", launch.block, device.max_block)) {
        return reason;
    }
    if (auto reason = broken_extent("grid", launch.grid, device.max_grid)) {
        return reason;
    }
    const std::int64_t threads = volume(launch.block);
    if (threads > device.max_threads_per_block) {
        return fmt::format("a block of {} threads is over the limit of {}", threads, device.max_threads_per_block);
    }
    if (resources.max_threads > 0 && threads > resources.max_threads) {
        return fmt::format("a block of {} threads is over the kernel's __launch_bounds__ of {}", threads,
                           resources.max_threads);
    }
    if (launch.shared < 0 || launch.shared + resources.static_shared > device.max_shared) {
        return fmt::format("{} B of dynamic and {} B of static shared memory do not fit the limit of {} B for a block",
                           launch.shared, resources.static_shared, device.max_shared);
    }
    if (resources.registers == 0) {
        return std::nullopt;
    }
    if (const auto occupancy = occupancy_of(device, resources, threads, launch.shared);
        occupancy.limited_by == "registers" && occupancy.blocks_per_sm == 0) {
        return fmt::format("{} threads of {} registers each do not fit the {} registers of an SM", threads,
                           resources.registers, device.registers_per_sm);
    }
    return std::nullopt;
}

std::optional<std::string> broken_limit(const Variant& variant, const DeviceInfo& device) {
    if (variant.launches.empty()) {
        return "'repeat' is 0 in every step, so nothing would be launched";
    }
    for (const Launch& launch : variant.launches) {
        const Program& program = variant.programs.at(launch.program);
        const Resources resources = program.binary ? kernel_of(variant, launch).resources : Resources{};
        if (const auto reason = broken_launch_limit(launch, resources, device)) {
            return variant.launches.size() == 1 ? *reason
                                                : program.request.kernels.at(launch.kernel).name + ": " + *reason;
        }
    }
    return std::nullopt;
}

void check_arguments(const Variant& variant, const Launch& launch) {
    const CompiledKernel& kernel = kernel_of(variant, launch);
    if (launch.arguments.size() != kernel.parameters.size()) {
        throw InputError(
            "kernel {} takes {}, but the job's `arguments` lists {}: give one for each, in the kernel's order",
            kernel.name, count_of(kernel.parameters.size(), "argument"), launch.arguments.size());
    }
    for (std::size_t index = 0; index < launch.arguments.size(); ++index) {
        for (const ArgumentPart& part : launch.arguments[index].parts) {
            check_part(kernel, part, part.member ? kernel.members.at(*part.member) : kernel.parameters[index]);
        }
    }
}

void check_symbols(const Program& program) {
    for (std::size_t index = 0; index < program.request.symbols.size(); ++index) {
        const CompiledSymbol& symbol = program.binary.value().symbols.at(index);
        const Buffer& given = program.variables.at(index);
        if (given.bytes() > symbol.size) {
            throw InputError("symbol {} holds {} bytes, but the job gives it {}: lower its `size`", symbol.name,
                             symbol.size, given.bytes());
        }
        if (symbol.type && symbol.type != given.type && !may_carry(*symbol.type, size_of(*symbol.type), given.type) &&
            size_of(given.type) > 1) {
            throw InputError("the job gives symbol {} as {}, but it holds {}: change its `type`", symbol.name,
                             name_of(given.type), name_of(*symbol.type));
        }
    }
}

void count_terms(Variant& variant) {
    double inputs = 0;
    for (const Buffer& buffer : variant.buffers) {
        inputs += buffer.initial ? buffer.count : 0;
    }
    double threads = 0;
    for (const Launch& launch : variant.launches) {
        threads += std::accumulate(launch.grid.begin(), launch.grid.end(), 1.0, std::multiplies<>()) *
                   std::accumulate(launch.block.begin(), launch.block.end(), 1.0, std::multiplies<>());
    }
    for_each_output(variant, [&](Buffer& output) {
        const double results = output.verify == Verify::sum ? 1 : std::max<std::size_t>(output.count, 1);
        output.terms = std::max({inputs / results, threads / results, static_cast<double>(variant.launches.size())});
    });
}

Hash identity_of(const Variant& variant) {
    Hasher hasher;
    for (const Program& program : variant.programs) {
        hasher.add(program.binary.value().hash);
    }
    for_each_output(variant, [&](const Buffer& buffer) {
        const Tolerance tolerance = buffer.tolerance.value_or(Tolerance{-1});
        hasher.add(fmt::format("{} {} {} {} {} {} {} {} {}", buffer.name, name_of(buffer.type), buffer.count,
                               buffer.initial.id(), static_cast<int>(buffer.verify), buffer.expected.id(),
                               tolerance.relative, tolerance.absolute, tolerance.rms_share));
    });
    for (const Launch& launch : variant.launches) {
        hasher.add(fmt::format("{} {} {} {} {}", launch.program, kernel_of(variant, launch).lowered_name,
                               fmt::join(launch.grid, ","), fmt::join(launch.block, ","), launch.shared));
        for (const Argument& argument : launch.arguments) {
            for (const ArgumentPart& part : argument.parts) {
                hasher.add(part.buffer ? variant.buffers.at(*part.buffer).name : part.bytes);
            }
        }
    }
    return hasher.finish();
}

std::vector<StepFacts> describe_steps(const Variant& variant, const DeviceInfo& device) {
    std::vector<StepFacts> steps;
    for (const Launch& launch : variant.launches) {
        const CompiledKernel& kernel = kernel_of(variant, launch);
        steps.push_back({kernel.name, launch.grid, launch.block, launch.shared, kernel.resources,
                         occupancy_of(device, kernel.resources, volume(launch.block), launch.shared).share});
    }
    return steps;
}

} // namespace gputune
