#include "tool/init/draft_parameters.hpp"

#include "profiler/base/text.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace gputune {
namespace {

constexpr std::int64_t max_block_threads = 1024;

bool sounds_like_block(std::string_view name) {
    return name_has(name, {"block", "blocksize", "threads", "nthreads", "tpb"}) &&
           (!name_has(name, {"per"}) || name_has(name, {"threads_per_block"}));
}

/// Whether a name suggests a problem constant, such as a filter's radius, and not a tuning parameter.
bool sounds_like_problem(std::string_view name) {
    return name_has(name, {"radius", "filter", "bins", "taps", "channels", "warp_size", "mask"}) ||
           (sounds_like_size(name) && !name_has(name, {"vec", "vector", "unroll", "stages", "chunk"}));
}

std::int64_t guess_for(std::string_view name, Tokens code) {
    if (sounds_like_block(name) && name_has(name, {"x"}) && !has_words(code, {"threadIdx", ".", "y"})) {
        return 256;
    }
    if (sounds_like_block(name) || (name_has(name, {"tile"}) && !name.starts_with("tile_size"))) {
        return name_has(name, {"x", "y", "m", "n", "k", "tile"}) ? 16 : name_has(name, {"z"}) ? 1 : 256;
    }
    return 1;
}

/// An upper-case name, or one of Kernel Tuner's, that no line of the source declares.
bool is_open_macro(const Outline& outline, std::string_view name) {
    const bool shouts = name.size() > 2 && upper_case(name) == name && name[0] != '_';
    const bool toolkit = name_has(name, {"max", "min", "pi", "infinity", "nan", "null", "epsilon", "cudart", "cub"}) ||
                         name.starts_with("M_") || name.starts_with("HUGE_") || name.starts_with("CUDA");
    if (!is_identifier(name) || !(shouts || name.starts_with("block_size_") || name.starts_with("tile_size")) ||
        toolkit || outline.find_macro(name) != nullptr) {
        return false;
    }
    for (std::size_t at = 0; at < outline.tokens.size(); ++at) {
        const std::string_view before = word_at(outline.tokens, at - 1);
        const std::string_view after = word_at(outline.tokens, at + 1);
        if (outline.tokens[at].text == name &&
            ((is_identifier(before) && before != "return") || before == "::" || before == "." || before == "{" ||
             after == "(" || after == "[" || after == "}" ||
             (after == "=" && word_at(outline.tokens, at + 2) != "="))) {
            return false;
        }
    }
    return true;
}

bool names_a_parameter(const Draft& draft, const std::string& expression) {
    return std::ranges::any_of(draft.parameters,
                               [&](const auto& parameter) { return Expression(expression, "").uses(parameter.name); });
}

std::string axis_parameter(Draft& draft, std::size_t axis, std::size_t axes, std::int64_t usual) {
    const std::string stem = axes == 1 ? "BLOCK" : fmt::format("BLOCK_{}", "XYZ"[axis]);
    const std::string name = draft.steps.empty() ? stem : fmt::format("{}_{}", stem, draft.steps.size() + 1);
    add_parameter(draft, name, usual, "threads in a block").macro = false;
    return name;
}

/// The `n` of `(n + 255) / 256`, where `threads` is 256.
std::optional<std::string> total_divided_by(std::int64_t threads, Translator& translator, Tokens code) {
    const Tokens sum = word_at(code, 0) == "(" ? inside(code, 0) : Tokens{};
    const bool rounds_up =
        sum.size() > 2 && joined(code.subspan(sum.size() - 1)) == fmt::format("+{})/{}", threads - 1, threads);
    return rounds_up ? translator.translate(sum.first(sum.size() - 2)) : std::nullopt;
}

/// A block size fixed by the host code is still worth tuning if the kernel reads `blockDim`.
bool launch_from_host(Draft& draft, DraftStep& step, Translator& translator, const KernelOutline& kernel,
                      const HostLaunch& launch) {
    const std::vector<Tokens> block = translator.axes(launch.configuration[1]);
    const std::vector<Tokens> grid = translator.axes(launch.configuration[0]);
    std::map<std::size_t, std::string> grid_by_block;
    for (std::size_t axis = 0; axis < block.size() && axis < 3; ++axis) {
        std::optional<std::string> text = translator.translate_with_known_sizes(block[axis]);
        const auto fixed = translator.integer(block[axis]);
        const std::string_view first = word_at(block[axis], 0);
        const bool spelt_in_grid = !is_identifier(first) && axis < grid.size() && has_words(grid[axis], {first});
        const auto total = spelt_in_grid && fixed ? total_divided_by(*fixed, translator, grid[axis]) : std::nullopt;
        if (!text || (fixed > 1 && !names_a_parameter(draft, *text) && has_words(kernel.body, {"blockDim"}) &&
                      (!spelt_in_grid || total))) {
            text = axis_parameter(draft, axis, block.size(), fixed.value_or(block.size() == 1 ? 256 : 8));
            translator.bind(joined(block[axis]), *text);
            translator.bind(fmt::format("{}.{}", joined(launch.configuration[1]), "xyz"[axis]), *text);
            if (total) {
                grid_by_block[axis] = fmt::format("ceil({} / {})", bracketed(*total), *text);
            }
        }
        step.block.push_back(*text);
    }
    for (std::size_t axis = 0; axis < grid.size(); ++axis) {
        step.grid.push_back(grid_by_block.contains(axis) ? grid_by_block[axis]
                                                         : translator.translate(grid[axis]).value_or(""));
    }
    if (launch.configuration.size() > 2 && joined(launch.configuration[2]) != "0") {
        step.shared = translator.translate(launch.configuration[2]).value_or("");
    }
    return step.grid.size() <= 3 && std::ranges::none_of(step.grid, &std::string::empty);
}

void guess_block(Draft& draft, DraftStep& step, std::size_t axes) {
    for (std::size_t axis = 0; axis < axes; ++axis) {
        const std::string letter(1, "xyz"[axis]);
        auto found = std::ranges::find_if(draft.parameters, [&](const DraftParameter& parameter) {
            return sounds_like_block(parameter.name) && (axes == 1 || name_has(parameter.name, {letter}));
        });
        if (found == draft.parameters.end() && axes == 2) {
            found = std::ranges::find_if(draft.parameters, [&](const DraftParameter& parameter) {
                return name_has(parameter.name, {"tile", "block"}) && parameter.usual <= 32 &&
                       !name_has(parameter.name, {"x", "y", "k"});
            });
        }
        step.block.push_back(found != draft.parameters.end() ? found->name
                                                             : axis_parameter(draft, axis, axes,
                                                                              axes == 1   ? 256
                                                                              : axes == 2 ? 16
                                                                                          : 8));
    }
}

} // namespace

DraftParameter& add_parameter(Draft& draft, const std::string& name, std::int64_t usual, const std::string& comment) {
    if (const auto known = std::ranges::find(draft.parameters, name, &DraftParameter::name);
        known != draft.parameters.end()) {
        return *known;
    }
    std::vector<std::int64_t> values = {usual / 2, usual, usual * 2};
    if (sounds_like_problem(name) || usual < 0) {
        values = {usual};
    } else if (usual == 0 || (usual == 1 && name_has(name, {"use", "enable", "with", "pad", "padding"}))) {
        values = {0, 1};
    } else if (usual == 1) {
        values = {1, 2, 4};
    } else if (sounds_like_block(name) && usual >= 64 && usual <= max_block_threads && usual % 32 == 0) {
        const std::set<std::int64_t> sizes = {64, 128, 256, 512, max_block_threads, usual};
        values = {sizes.begin(), sizes.end()};
    }
    return draft.parameters.emplace_back(DraftParameter{name, usual, values, {}, comment});
}

void add_macro_parameters(Draft& draft, const Outline& outline, const std::vector<const KernelOutline*>& kernels) {
    std::vector<std::string> closed;
    for (const MacroOutline& macro : outline.macros) {
        const bool derived = std::ranges::any_of(macro.value, is_identifier, &SourceToken::text);
        const bool real = joined(macro.value).find_first_of(".e") != std::string::npos;
        const auto usual = derived || real ? std::nullopt : Translator(outline, draft, {}).integer(macro.value);
        if (!usual || *usual > (1 << 20)) {
            continue;
        }
        if (macro.guarded) {
            add_parameter(draft, macro.name, *usual, "a macro");
        } else if (macro.line > 0 && !sounds_like_problem(macro.name)) {
            closed.push_back(fmt::format("{} (line {})", macro.name, macro.line));
        }
    }
    if (!closed.empty()) {
        draft.notes.push_back(
            fmt::format("To tune {}, put the #define between #ifndef and #endif.", join(closed, ", ")));
    }
    std::vector<Tokens> device_code = outline.device_helpers;
    std::ranges::transform(kernels, std::back_inserter(device_code), &KernelOutline::body);
    for (const auto& global : outline.globals) {
        device_code.push_back(global.second);
    }
    std::set<std::string_view> seen;
    for (const Tokens code : device_code) {
        for (const SourceToken& token : code) {
            if (seen.insert(token.text).second && is_open_macro(outline, token.text)) {
                add_parameter(draft, std::string(token.text), guess_for(token.text, outline.tokens),
                              "used, and defined nowhere");
            }
        }
    }
}

std::string instantiate(Draft& draft, Translator& translator, const KernelOutline& kernel, const HostLaunch* launch) {
    std::vector<std::string> arguments;
    for (const Declaration& parameter : kernel.template_parameters) {
        const bool given = launch != nullptr && arguments.size() < launch->template_arguments.size();
        const Tokens code = given ? launch->template_arguments[arguments.size()] : parameter.initial;
        if (parameter.type == "typename") {
            // A templated launcher forwards its own template parameter, which is not a concrete type.
            const std::string type = translator.underlying({joined(code)}).type;
            const bool named = find_data_type(type) || (type.size() > 2 && type != parameter.name);
            translator.bind_type(parameter.name, arguments.emplace_back(named ? type : "float"));
            continue;
        }
        const std::string passed = joined(code);
        const auto existing = std::ranges::find(draft.parameters, passed, &DraftParameter::name);
        if (existing != draft.parameters.end()) {
            existing->macro = existing->comment == "a macro" ? std::optional(true) : existing->macro;
            translator.bind(parameter.name, arguments.emplace_back(passed));
            continue;
        }
        if (!find_data_type(translator.underlying(parameter).type) || passed.find("::") != std::string::npos) {
            arguments.push_back(passed.empty() ? parameter.type + "{}" : passed);
            continue;
        }
        const std::int64_t usual = translator.integer(code).value_or(guess_for(parameter.name, kernel.body));
        const std::string name = parameter.name.empty() ? fmt::format("ARGUMENT_{}", arguments.size()) : parameter.name;
        DraftParameter& added = add_parameter(draft, name, usual, "a template argument");
        added.values = parameter.type == "bool" ? std::vector<std::int64_t>{0, 1} : added.values;
        translator.bind(passed, arguments.emplace_back(name));
    }
    return arguments.empty() ? kernel.name : fmt::format("{}<{}>", kernel.name, join(arguments, ", "));
}

void draft_launch(Draft& draft, DraftStep& step, Translator& translator, const KernelOutline& kernel,
                  const HostLaunch* launch) {
    step.from_host_code = launch != nullptr && launch_from_host(draft, step, translator, kernel, *launch);
    const auto uses = [&](std::string_view axis) {
        return has_words(kernel.body, {"blockIdx", ".", axis}) || has_words(kernel.body, {"threadIdx", ".", axis});
    };
    const std::size_t axes = uses("z") ? 3 : uses("y") ? 2 : 1;
    if (step.block.empty()) {
        guess_block(draft, step, axes);
    }
    if (!step.from_host_code) {
        step.grid.clear();
        const std::string first = draft.sizes.empty() ? translator.size_named("n") : draft.sizes.front();
        // If the kernel computes no global index, assume one block per row.
        const bool block_a_row = axes == 1 && draft.sizes.size() > 1 &&
                                 !has_words(kernel.body, {"blockIdx", ".", "x", "*"}) &&
                                 !has_words(kernel.body, {"*", "blockIdx"});
        for (std::size_t axis = 0; axis < axes; ++axis) {
            const std::string size = axis < draft.sizes.size() ? draft.sizes[axis] : first;
            std::string covered = axis < step.block.size() ? bracketed(step.block[axis]) : "1";
            const auto coarsening = std::ranges::find_if(draft.parameters, [](const DraftParameter& parameter) {
                return name_has(parameter.name, {"coarsen", "coarsening", "per_thread"});
            });
            if (axes == 1 && coarsening != draft.parameters.end()) {
                covered = fmt::format("({} * {})", covered, coarsening->name);
            }
            step.grid.push_back(block_a_row ? first : fmt::format("ceil({} / {})", size, covered));
        }
    }
    const std::string threads = product_of(step.block);
    if (step.shared.empty() && has_words(kernel.body, {"extern", "__shared__"})) {
        step.shared = threads + " * 8";
        step.from_host_code = false;
    }
    if (!is_identifier(threads) && names_a_parameter(draft, threads)) {
        draft.constraints.push_back(fmt::format("{} <= {}", threads, max_block_threads));
    }
}

} // namespace gputune
