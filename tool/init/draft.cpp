#include "tool/init/draft.hpp"

#include "profiler/base/error.hpp"
#include "profiler/base/text.hpp"
#include "tool/init/draft_parameters.hpp"

#include <algorithm>
#include <sstream>

namespace gputune {
namespace {

using ArgumentKind = DraftArgument::Kind;

struct ChosenStep {
    const KernelOutline* kernel = nullptr;
    const HostLaunch* launch = nullptr;
};

const KernelOutline* find_kernel(const Outline& outline, std::string_view name) {
    const auto found = std::ranges::find_if(
        outline.kernels, [&](const KernelOutline& kernel) { return kernel.name == name || kernel.short_name == name; });
    return found == outline.kernels.end() ? nullptr : &*found;
}

bool sounds_like_helper(std::string_view kernel) {
    return name_has(kernel, {"naive", "ref", "reference", "baseline", "init", "fill", "warmup", "check", "verify"});
}

ChosenStep with_first_launch(const Outline& outline, const KernelOutline& kernel) {
    const auto launch = std::ranges::find(outline.launches, kernel.short_name, &HostLaunch::kernel);
    return {&kernel, launch == outline.launches.end() ? nullptr : &*launch};
}

/// Launches form a pipeline when one function makes them in sequence, each sharing a buffer with the previous one.
bool continues(const ChosenStep& last, const HostLaunch& next) {
    if (last.launch->before.data() != next.before.data() || next.conditional || last.launch->conditional) {
        return false;
    }
    const auto same_code = [](Tokens one, Tokens other) { return joined(one) == joined(other); };
    if (std::ranges::equal(last.launch->arguments, next.arguments, same_code)) {
        return false;
    }
    for (std::size_t index = 0; index < last.launch->arguments.size() && index < last.kernel->parameters.size();
         ++index) {
        const Declaration& parameter = last.kernel->parameters[index];
        const auto is_passed_on = [&](Tokens code) { return same_code(code, last.launch->arguments[index]); };
        if (parameter.pointer && !parameter.read_only && std::ranges::any_of(next.arguments, is_passed_on)) {
            return true;
        }
    }
    return false;
}

std::vector<ChosenStep> choose_steps(const Outline& outline, const std::vector<std::string>& names) {
    std::vector<ChosenStep> steps;
    for (const std::string& name : names) {
        const KernelOutline* kernel = find_kernel(outline, name);
        if (kernel == nullptr) {
            std::vector<std::string> known;
            std::ranges::transform(outline.kernels, std::back_inserter(known), &KernelOutline::name);
            throw InputError("there is no kernel '{}'; the file has {}", name, join(known, ", "));
        }
        steps.push_back(with_first_launch(outline, *kernel));
    }
    if (!steps.empty()) {
        return steps;
    }
    for (const HostLaunch& launch : outline.launches) {
        const KernelOutline* kernel = find_kernel(outline, launch.kernel);
        if (kernel != nullptr && !sounds_like_helper(launch.kernel) &&
            (steps.empty() || continues(steps.back(), launch))) {
            steps.push_back({kernel, &launch});
        }
    }
    if (steps.empty()) {
        const auto first = std::ranges::find_if_not(outline.kernels, sounds_like_helper, &KernelOutline::short_name);
        steps.push_back(with_first_launch(outline, first != outline.kernels.end() ? *first : outline.kernels.front()));
    }
    return steps;
}

/// The fill that a buffer needs before the launch: none if the kernel only assigns to it.
std::string fill_for(const Declaration& pointer, Scalar type, Tokens body) {
    bool only_assigned = !pointer.read_only && has_words(body, {pointer.name});
    for (std::size_t at = 0; at < body.size(); ++at) {
        if (body[at].text != pointer.name) {
            continue;
        }
        for (std::size_t back = 2; back <= 5 && !pointer.read_only; ++back) {
            if (word_at(body, at - back).starts_with("atomic") && !has_words(body.subspan(at - back, back), {","})) {
                return "0";
            }
        }
        const std::size_t next = word_at(body, at + 1) == "[" ? after_brackets(body, at + 1) : at + 1;
        const bool assigned = word_at(body, next) == "=" && word_at(body, next + 1) != "=";
        only_assigned = only_assigned && (assigned || reads(body, at + 1, {"+", "="}));
    }
    return only_assigned ? "" : is_floating(type) ? "random" : "{random: [0, 15]}";
}

std::string as_written(std::string_view name) {
    return std::string(name);
}

/// What the code last assigns to the variable that `spell` turns into `name`; empty if nothing.
Tokens last_assigned(Tokens code, std::string_view name, std::string (*spell)(std::string_view)) {
    for (std::size_t at = code.size(); at-- > 0;) {
        if (const auto value = spell(code[at].text) == name ? assigned_at(code, at) : std::nullopt) {
            return *value;
        }
    }
    return {};
}

/// The BYTES of the last `cudaMalloc(&name, BYTES)` or similar call; empty if there is none.
Tokens allocated_bytes(Tokens code, std::string_view name) {
    static const std::set<std::string_view> allocators = {"cudaMalloc",     "cudaMallocManaged", "cudaMallocAsync",
                                                          "cudaMallocHost", "cudaHostAlloc",     "cuMemAlloc"};
    for (std::size_t at = code.size(); at-- > 0;) {
        if (!name_has(code[at].text, {"malloc", "alloc", "allocate"})) {
            continue;
        }
        const std::size_t open = word_at(code, at + 1) == "<" ? after_brackets(code, at + 1) : at + 1;
        const std::vector<Tokens> operands = split_at(word_at(code, open) == "(" ? inside(code, open) : Tokens{}, ",");
        // A program's own allocator may count elements.
        if (operands.size() >= 2 && has_words(operands[0], {"&", name}) &&
            (allocators.contains(code[at].text) || has_words(operands[1], {"sizeof"}))) {
            // One variable often serves several allocations in turn.
            const Tokens bytes = operands[1];
            const Tokens value =
                bytes.size() == 1 ? last_assigned(code.first(at), bytes[0].text, as_written) : Tokens{};
            return std::ranges::any_of(value, is_identifier, &SourceToken::text) ? value : bytes;
        }
    }
    return {};
}

/// `bytes` divided by `size`, cancelling a factor if `bytes` is a product that has one.
std::string divided(const std::string& bytes, std::size_t size) {
    std::vector<std::string> factors(1);
    std::istringstream words(bytes);
    bool product = true;
    std::ptrdiff_t depth = 0;
    for (std::string word; words >> word;) {
        if (depth == 0 && word == "*") {
            factors.emplace_back();
            continue;
        }
        product = product && (depth > 0 || factors.back().empty());
        factors.back() += (factors.back().empty() ? "" : " ") + word;
        depth += std::ranges::count(word, '(') - std::ranges::count(word, ')');
    }
    const auto factor = std::ranges::find(factors, std::to_string(size));
    if (!product || factor == factors.end()) {
        return size == 1 ? bytes : fmt::format("{} // {}", bracketed(bytes), size);
    }
    factors.erase(factor);
    return factors.empty() ? "1" : join(factors, " * ");
}

bool lacks_size(const DraftArgument& argument) {
    return (argument.kind == ArgumentKind::buffer && argument.value.empty()) ||
           std::ranges::any_of(argument.fields, lacks_size);
}

/// Writes each size as "NAME: VALUE", if the host code has all their values. If any buffer's size is a guess, the sizes
/// must be equal instead.
void take_sizes_from_host(const Outline& outline, Draft& draft, const HostLaunch& launch) {
    for (const DraftStep& step : draft.steps) {
        if (std::ranges::any_of(step.arguments, lacks_size)) {
            return;
        }
    }
    std::vector<std::string> with_values;
    for (const std::string& size : std::vector(draft.sizes)) {
        const Tokens code = last_assigned(launch.before, size, upper_case);
        const auto value = code.empty() ? std::nullopt : Translator(outline, draft, launch.before).integer(code);
        if (value.value_or(0) < 1) {
            return;
        }
        with_values.push_back(fmt::format("{}: {}", size, value.value_or(0)));
    }
    draft.sizes = std::move(with_values);
}

class StepDrafter {
public:
    StepDrafter(const Outline& outline, Draft& draft, const ChosenStep& chosen)
        : outline_(outline), draft_(draft), kernel_(*chosen.kernel), launch_(chosen.launch),
          translator_(outline, draft, launch_ != nullptr ? launch_->before : Tokens{}) {}

    void add_step() {
        DraftStep step{.kernel = instantiate(draft_, translator_, kernel_, launch_)};
        // With host code, bind the block size first, since arguments may use it. Otherwise the sizes come first.
        if (launch_ != nullptr) {
            draft_launch(draft_, step, translator_, kernel_, launch_);
        }
        for (const Declaration& parameter : kernel_.parameters) {
            const std::size_t index = step.arguments.size();
            const bool passed = launch_ != nullptr && index < launch_->arguments.size();
            Declaration named = parameter;
            named.name = named.name.empty() ? fmt::format("argument{}", index + 1) : named.name;
            named.pointer = named.pointer || !named.extents.empty();
            step.arguments.push_back(draft_argument(named, passed ? launch_->arguments[index] : Tokens{}, 0));
        }
        if (launch_ == nullptr) {
            draft_launch(draft_, step, translator_, kernel_, nullptr);
        }
        size_buffers(step);
        add_assertions();
        add_symbols();
        draft_.steps.push_back(std::move(step));
    }

private:
    DraftArgument draft_argument(const Declaration& written, Tokens passed, int depth) {
        const Declaration declaration = translator_.underlying(written);
        const std::optional<DataType> type = find_data_type(declaration.type);
        DraftArgument argument{.name = declaration.name, .type = type ? declaration.type : "uint8"};
        if (declaration.pointer) {
            return draft_buffer(std::move(argument), declaration, passed);
        }
        const std::string plain = declaration.type.substr(0, declaration.type.find('<'));
        const auto members = outline_.structs.find(plain.substr(plain.rfind(':') + 1));
        if (constexpr int deepest = 8; members != outline_.structs.end() && depth < deepest) {
            argument.kind = ArgumentKind::structure;
            for (const Declaration& member : members->second) {
                argument.fields.push_back(draft_argument(member, {}, depth + 1));
            }
        } else if (!type) {
            argument = {.name = argument.name, .type = "int32", .value = "0"};
            argument.comment = fmt::format("{} is not known: give its type, or its 'fields:'", declaration.type);
        } else if (!declaration.extents.empty()) {
            argument.value = fmt::format("[1 for _ in range({})]", element_count(declaration));
        } else {
            argument.value = scalar_value(declaration, type->scalar, passed);
        }
        return argument;
    }

    std::string scalar_value(const Declaration& declaration, Scalar type, Tokens passed) {
        if (is_floating(type) || declaration.type == "bool" || !sounds_like_size(declaration.name)) {
            const bool tiny = is_floating(type) && name_has(declaration.name, {"eps", "epsilon"});
            const std::string guess = tiny ? "1e-5" : is_floating(type) ? "0.5" : "1";
            return passed.empty() ? guess : translator_.translate_with_known_sizes(passed).value_or(guess);
        }
        const auto from_host = passed.empty() ? std::nullopt : translator_.translate(passed);
        return from_host ? *from_host : translator_.size_named(declaration.name);
    }

    DraftArgument draft_buffer(DraftArgument argument, const Declaration& declaration, Tokens passed) {
        // Steps share a buffer by the host's name for it.
        const bool named_by_host = passed.size() == 1 && is_identifier(passed[0].text);
        argument.name = named_by_host ? std::string(passed[0].text) : argument.name;
        for (DraftStep& step : draft_.steps) {
            const auto earlier = std::ranges::find(step.arguments, argument.name, &DraftArgument::name);
            if (earlier != step.arguments.end() && earlier->kind == ArgumentKind::buffer) {
                earlier->scratch = earlier->fill.empty() && declaration.read_only;
                return {.kind = ArgumentKind::repeated, .name = argument.name};
            }
        }
        argument.kind = ArgumentKind::buffer;
        const Scalar type = find_data_type(argument.type)->scalar;
        argument.fill = fill_for(declaration, type, kernel_.body);
        if (argument.type != declaration.type) {
            argument.fill = "0";
            argument.comment = fmt::format("{} is not known: give the type of its numbers", declaration.type);
        } else if (argument.fill.starts_with('{')) {
            argument.offsets = name_has(declaration.name, {"ptr", "ptrs", "rowptr", "indptr", "offsets", "starts"});
            argument.fill = argument.offsets ? "i" : argument.fill;
            argument.comment = "indices need real data: see 'prepare:'";
        }
        return argument;
    }

    /// Call this after drafting the scalars, which add the sizes that an allocation may use.
    void size_buffers(DraftStep& step) {
        for (DraftArgument& argument : step.arguments) {
            const auto type = find_data_type(argument.type);
            if (launch_ == nullptr || argument.kind != ArgumentKind::buffer || !type) {
                continue;
            }
            const Tokens code = allocated_bytes(launch_->before, argument.name);
            if (const auto bytes = code.empty() ? std::nullopt : translator_.translate_with_known_sizes(code)) {
                argument.value = divided(*bytes, size_of(type->scalar) * type->lanes);
            }
        }
    }

    std::string element_count(const Declaration& array) {
        std::vector<std::string> factors;
        factors.reserve(array.extents.size());
        for (const Tokens extent : array.extents) {
            factors.push_back(translator_.translate_with_known_sizes(extent).value_or("1"));
        }
        return product_of(factors);
    }

    void add_assertions() {
        for (std::size_t at = 0; at < kernel_.body.size(); ++at) {
            const Tokens operands = kernel_.body[at].text == "static_assert" ? inside(kernel_.body, at + 1) : Tokens{};
            if (operands.empty()) {
                continue;
            }
            Translator in_kernel(outline_, draft_, kernel_.body.first(at));
            const auto rule = in_kernel.translate_with_known_sizes(split_at(operands, ",").front());
            if (rule && !Expression(*rule, "").names().empty() && std::ranges::count(draft_.constraints, *rule) == 0) {
                draft_.constraints.push_back(*rule);
            }
        }
    }

    void add_symbols() {
        for (const Declaration& symbol : outline_.symbols) {
            const std::string type = translator_.underlying(symbol).type;
            if (find_data_type(type) && !symbol.pointer &&
                std::ranges::count(draft_.symbols, symbol.name, &DraftArgument::name) == 0) {
                draft_.symbols.push_back({ArgumentKind::buffer, symbol.name, type, element_count(symbol),
                                          is_floating(find_data_type(type)->scalar) ? "random" : "1"});
            }
        }
    }

    const Outline& outline_;
    Draft& draft_;
    const KernelOutline& kernel_;
    const HostLaunch* launch_;
    Translator translator_;
};

} // namespace

Draft draft_job(const Outline& outline, const std::vector<std::string>& kernels) {
    const std::vector<ChosenStep> steps = choose_steps(outline, kernels);
    std::vector<const KernelOutline*> used;
    std::ranges::transform(steps, std::back_inserter(used), &ChosenStep::kernel);
    Draft draft;
    if (outline.guarded_for_kernel_tuner) {
        draft.defines.emplace_back("kernel_tuner");
    }
    add_macro_parameters(draft, outline, used);
    for (const ChosenStep& step : steps) {
        StepDrafter(outline, draft, step).add_step();
    }
    if (draft.sizes.empty()) {
        Translator(outline, draft, {}).size_named("n");
    } else if (steps.front().launch != nullptr) {
        take_sizes_from_host(outline, draft, *steps.front().launch);
    }
    std::vector<std::string> others;
    for (const KernelOutline& kernel : outline.kernels) {
        if (std::ranges::count(used, &kernel) == 0) {
            others.push_back(kernel.name);
        }
    }
    if (!others.empty()) {
        draft.notes.push_back(fmt::format("Other kernels, for --kernel or 'reference:': {}.", join(others, ", ")));
    }
    return draft;
}

} // namespace gputune
