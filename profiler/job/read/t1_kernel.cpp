#include "profiler/job/read/t1.hpp"

#include "profiler/base/text.hpp"
#include "profiler/job/expression/lexer.hpp"
#include "profiler/job/read/yaml_job.hpp"
#include "profiler/job/source_text.hpp"

#include <strings.h>

#include <algorithm>

namespace gputune {
namespace {

constexpr std::array<std::string_view, 3> axis_keys = {"X", "Y", "Z"};
constexpr std::array<std::string_view, 3> axis_suffixes = {"_x", "_y", "_z"};

std::string axis_name(std::string_view stem, std::size_t axis) {
    return fmt::format("{}{}", stem, axis_suffixes.at(axis));
}

std::string list_text(const Parameter& parameter) {
    std::vector<std::string> items;
    items.reserve(parameter.values.size());
    for (const Value& value : parameter.values) {
        items.push_back(Expression::constant(value).text());
    }
    return "[" + join(items, ", ") + "]";
}

/// Fixed sizes become constants, so that --set changes them and the store tells them apart.
void read_problem_size(const YamlNode& node, T1Context& context) {
    if (node.items().empty() || node.items().size() > 3) {
        node.fail("ProblemSize must have one to three axes");
    }
    std::vector<std::string> terms;
    for (const YamlNode& item : node.items()) {
        const Expression size = context.expression(item);
        terms.push_back(size.names().empty() ? axis_name("problem_size", terms.size()) : "(" + size.text() + ")");
        if (size.names().empty()) {
            context.constants.push_back({terms.back(), size});
        }
    }
    context.problem_size = terms;
}

std::vector<Expression> read_axes(const YamlNode& node, const T1Context& context) {
    node.check_keys({axis_keys.begin(), axis_keys.end()});
    std::vector<Expression> axes = {context.expression(node.at("X"))};
    for (const std::string_view key : {"Y", "Z"}) {
        const YamlNode* const axis = find_t1_key(node, key);
        axes.push_back(axis != nullptr ? context.expression(*axis) : Expression("1", node.place()));
    }
    return axes;
}

void read_ktt_launch(const YamlNode& kernel, const T1Context& context, StepSpec& step) {
    step.block = read_axes(kernel.at("LocalSize"), context);
    step.grid = read_axes(kernel.at("GlobalSize"), context);
    const YamlNode* const type = find_t1_key(kernel, "GlobalSizeType");
    const bool counts_threads = type != nullptr && type->choice({"OpenCL", "CUDA", "Vulkan"}) == 0;
    for (std::size_t axis = 0; counts_threads && axis < 3; ++axis) {
        step.grid[axis] = {fmt::format("({}) // ({})", step.grid[axis].text(), step.block[axis].text()),
                           step.grid[axis].place()};
    }
}

/// Kernel Tuner never reads GlobalSize or LocalSize, so its files often have wrong ones.
void read_kernel_tuner_launch(const YamlNode& kernel, const T1Context& context, StepSpec& step) {
    const YamlNode& sizes = kernel.at("ProblemSize");
    bool block_is_tuned = false;
    for (std::size_t axis = 0; axis < 3; ++axis) {
        const std::string name = axis_name("block_size", axis);
        const bool tuned = context.find_parameter(name) != nullptr;
        block_is_tuned |= tuned;
        step.block.emplace_back(tuned ? name : axis == 0 ? "256" : "1", sizes.place());
    }
    if (const YamlNode* local = find_t1_key(kernel, "LocalSize"); local != nullptr && !block_is_tuned) {
        step.block = read_axes(*local, context);
    }
    for (std::size_t axis = 0; axis < 3; ++axis) {
        const YamlNode* const listed = find_t1_key(kernel, fmt::format("GridDiv{}", axis_keys.at(axis)));
        const std::string block = "(" + step.block[axis].text() + ")";
        std::vector<std::string> divisors;
        for (const std::string& text : listed != nullptr ? listed->texts() : std::vector<std::string>{}) {
            divisors.push_back(text == axis_name("block_size", axis) ? block : "(" + text + ")");
        }
        const std::string grid = axis >= context.problem_size.size()
                                     ? "1"
                                     : fmt::format("ceil({} / ({}))", context.problem_size[axis],
                                                   divisors.empty() ? block : join(divisors, " * "));
        step.grid.push_back(context.expression(grid, listed != nullptr ? *listed : sizes));
    }
}

/// A compiler need not expand macros in a pragma, so the factor is written there. A factor of 0 removes the pragma.
void write_unroll_factors(const Config& config, CompileRequest& request) {
    Hasher hasher;
    hasher.add(request.sources.hash);
    for (SourceFile& file : request.sources.files) {
        std::string edited;
        const char* copied = file.text.data();
        for (const SourceToken& token : source_tokens(file.text)) {
            if (!token.directive || token.text.find("loop_unroll_factor") == std::string_view::npos) {
                continue;
            }
            const Directive directive(token);
            for (const SourceToken& operand : directive.operands) {
                const Value* const factor = find_setting(config, operand.text);
                if (factor != nullptr && directive.name == "pragma" && directive.operand(0) == "unroll") {
                    const bool remove = *factor == Value{0} && token.text.data() >= copied;
                    const std::string_view old = remove ? token.text : operand.text;
                    if (old.data() >= copied) {
                        edited.append(copied, old.begin()).append(remove ? "" : to_string(*factor));
                        copied = old.data() + old.size();
                    }
                    hasher.add(to_string(*factor));
                }
            }
        }
        file.text = edited.append(copied);
    }
    request.sources.hash = hasher.finish();
}

void add_kernel_tuner_macros(const T1Context& context, const StepSpec& step, ProgramSpec& program) {
    const auto define = [&](const std::string& name, const Expression& value) {
        if (context.find_parameter(name) == nullptr) {
            program.defines.push_back({name, value});
        }
    };
    define("kernel_tuner", Expression("1", program.place));
    for (std::size_t axis = 0; axis < 3; ++axis) {
        define(axis_name("block_size", axis), step.block[axis]);
        define(axis_name("grid_size", axis), step.grid[axis]);
    }
    if (std::ranges::any_of(context.parameters, [](const Parameter& parameter) {
            return parameter.name.find("loop_unroll_factor") != std::string::npos;
        })) {
        program.adjust = write_unroll_factors;
    }
}

/// Kernel Tuner also looks one folder up, and in the current one.
std::string find_kernel_file(const YamlNode& node) {
    const fs::path folder = fs::path(*node.file).parent_path();
    std::error_code absent;
    for (const fs::path& path : {fs::path(node.text()), fs::path("..") / node.text(), fs::absolute(node.text())}) {
        if (fs::is_regular_file(folder / path, absent)) {
            return path;
        }
    }
    return node.text();
}

} // namespace

const Parameter* T1Context::find_parameter(std::string_view name) const {
    const auto found = std::ranges::find(parameters, name, &Parameter::name);
    return found == parameters.end() ? nullptr : &*found;
}

Expression T1Context::expression(const std::string& text, const YamlNode& where) const {
    const Expression written(text, where.place());
    std::vector<std::string> known = {"i", "ProblemSize"};
    std::ranges::transform(parameters, std::back_inserter(known), &Parameter::name);
    std::ranges::transform(constants, std::back_inserter(known), &NamedExpression::name);
    written.check_names(known);

    const std::vector<Lexeme> lexemes = split_expression(text);
    std::string spelt;
    std::size_t copied = 0;
    for (std::size_t at = 0; at + 1 < lexemes.size(); ++at) {
        const Parameter* const parameter = find_parameter(lexemes[at].text);
        const bool folded =
            at >= 2 && lexemes[at - 1].text == "(" && lexemes[at + 1].text == ")" &&
            std::ranges::count(std::array{"max", "min", "len", "sum", "prod"}, lexemes[at - 2].text) > 0;
        const bool as_list = folded || lexemes[at + 1].text == "[";
        std::string replacement;
        if (parameter != nullptr && as_list) {
            replacement = list_text(*parameter);
        } else if (parameter == nullptr && lexemes[at].text == "ProblemSize") {
            if (!kernel_tuner()) {
                written.fail("the KernelSpecification has no ProblemSize");
            }
            replacement = as_list || problem_size.size() > 1 ? "[" + join(problem_size, ", ") + "]" : problem_size[0];
        } else {
            continue;
        }
        spelt.append(text, copied, lexemes[at].column - 1 - copied).append(replacement);
        copied = lexemes[at].column - 1 + lexemes[at].text.size();
    }
    return {spelt.append(text, copied), where.place()};
}

void check_t1_keys(const YamlNode& node, const std::vector<std::string>& known) {
    for (const YamlNode& entry : node.entries()) {
        if (entry.key.starts_with("/*") && entry.key.ends_with('"')) {
            entry.fail("JSON has no comments, so this would hide the key that follows; remove the comment");
        }
        for (const std::string& key : known) {
            if (key != entry.key && ::strcasecmp(key.c_str(), entry.key.c_str()) == 0) {
                entry.fail("unknown key '{}'; did you mean '{}'?", entry.key, key);
            }
        }
    }
}

const YamlNode* find_t1_key(const YamlNode& node, std::string_view key) {
    const YamlNode* const found = node.find(key);
    return found != nullptr && found->kind != YamlNode::Kind::null ? found : nullptr;
}

Pipeline read_t1_kernel(const YamlNode& kernel, T1Context& context) {
    check_t1_keys(kernel, {"Language", "KernelName", "KernelFile", "CompilerOptions", "GlobalSize", "GlobalSizeType",
                           "LocalSize", "ProblemSize", "GridDivX", "GridDivY", "GridDivZ", "SharedMemory", "Arguments",
                           "ReferenceArguments"});
    // Kernel Tuner also takes the name of one of its CUDA back ends.
    const YamlNode& language = kernel.at("Language");
    if (std::ranges::none_of(std::array{"CUDA", "NVCUDA", "CUPY", "PYCUDA"},
                             [&](const char* name) { return ::strcasecmp(name, language.text().c_str()) == 0; })) {
        language.fail("the Language is {}, and only CUDA kernels can run; tune --dry-run still counts the space",
                      language.text());
    }
    const YamlNode& file = kernel.at("KernelFile");
    ProgramSpec program{.source = find_kernel_file(file), .place = file.place()};
    if (const YamlNode* options = find_t1_key(kernel, "CompilerOptions")) {
        read_options(*options, {}, program);
        // These options mean "at least this standard", and the toolkit's headers now need a later one.
        std::erase_if(program.options, [](const std::string& option) {
            return option.ends_with("std=c++11") || option.ends_with("std=c++14");
        });
    }
    StepSpec step{.kernel = kernel.at("KernelName").text(), .place = kernel.at("KernelName").place()};
    if (const YamlNode* sizes = find_t1_key(kernel, "ProblemSize")) {
        read_problem_size(*sizes, context);
        read_kernel_tuner_launch(kernel, context, step);
        add_kernel_tuner_macros(context, step, program);
    } else {
        read_ktt_launch(kernel, context, step);
    }
    if (const YamlNode* shared = find_t1_key(kernel, "SharedMemory")) {
        step.shared = context.expression(*shared);
    }
    Pipeline pipeline{.programs = {program}, .steps = {step}};
    read_t1_arguments(kernel, context, pipeline);
    return pipeline;
}

} // namespace gputune
