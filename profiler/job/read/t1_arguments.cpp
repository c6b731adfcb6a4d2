#include "profiler/job/data_type.hpp"
#include "profiler/job/job_limits.hpp"
#include "profiler/job/read/t1.hpp"

#include <algorithm>

namespace gputune {
namespace {

/// T1 spells vectors as OpenCL does, so its float16 is sixteen floats. A custom type is so many bytes.
DataType t1_type(const YamlNode& argument) {
    const YamlNode& node = argument.at("Type");
    if (node.text() == "custom") {
        const YamlNode& size = argument.at("TypeSize");
        const std::int64_t bytes = Expression(size.text(), size.place()).integer({});
        if (bytes < 1 || bytes > 4096) {
            size.fail("TypeSize must be from 1 to 4096");
        }
        return {Scalar::uint8, static_cast<std::size_t>(bytes)};
    }
    for (const Scalar scalar : {Scalar::half, Scalar::float32, Scalar::float64}) {
        for (const std::size_t lanes : {2, 4, 8, 16}) {
            if (node.text() == fmt::format("{}{}", name_of(scalar), lanes)) {
                return {scalar, lanes};
            }
        }
    }
    return data_type_of(Expression::constant(node.text(), node.place()), {});
}

DataSpec t1_data(const YamlNode& node, Scalar type, const T1Context& context) {
    using Kind = DataSpec::Kind;
    const YamlNode* const fill = find_t1_key(node, "FillType");
    const YamlNode* const value = find_t1_key(node, "FillValue");
    if (fill == nullptr && value == nullptr) {
        return {};
    }
    const auto number = [&](const char* text) { return Expression(text, node.place()); };
    switch (fill == nullptr ? 0 : fill->choice({"Constant", "Random", "Generator", "BinaryRaw"})) {
    case 0: return {Kind::formula, {context.expression(node.at("FillValue"))}, node.place()};
    case 1:
        if (context.kernel_tuner() && is_floating(type)) {
            return {Kind::normal, {number("0"), number("1")}, node.place()};
        }
        return {Kind::uniform, {number("0"), context.expression(node.at("FillValue"))}, node.place()};
    case 2: {
        const YamlNode& source = node.at("DataSource");
        const std::string text = is_floating(type) ? source.text() : "int(" + source.text() + ")";
        return {Kind::formula, {context.expression(text, source)}, source.place()};
    }
    default: {
        const YamlNode& source = node.at("DataSource");
        return {Kind::file, {Expression::constant(source.text(), source.place())}, source.place()};
    }
    }
}

Expression scalar_count(const YamlNode& argument, std::size_t each, const T1Context& context) {
    const YamlNode& size = argument.at("Size");
    return context.expression(each == 1 ? size.text() : fmt::format("({}) * {}", size.text(), each), size);
}

ArgumentSpec t1_scalar(const YamlNode& node, const std::string& name, const T1Context& context) {
    const DataType type = t1_type(node);
    ArgumentSpec argument{.name = name,
                          .place = node.place(),
                          .type = Expression::constant(name_of(type.scalar), node.place()),
                          .value = t1_data(node, type.scalar, context)};
    if (!argument.value) {
        node.fail("the scalar '{}' needs a FillValue", name);
    }
    if (type.lanes > 1) {
        if (argument.value.kind != DataSpec::Kind::formula || !is_floating(type.scalar)) {
            node.fail("a {} passed by value needs 'fields:', which only a YAML job has", node.at("Type").text());
        }
        argument.value.kind = DataSpec::Kind::list;
        argument.value.terms.assign(type.lanes, Expression(argument.value.terms[0]));
    }
    return argument;
}

BufferSpec t1_buffer(const YamlNode& node, const std::string& name, const T1Context& context) {
    const DataType type = t1_type(node);
    BufferSpec buffer{.name = name,
                      .place = node.place(),
                      .type = Expression::constant(name_of(type.scalar), node.place()),
                      .fill = t1_data(node, type.scalar, context)};
    if (buffer.fill.kind != DataSpec::Kind::file || find_t1_key(node, "Size") != nullptr) {
        buffer.size = scalar_count(node, type.lanes, context);
    }
    return buffer;
}

void read_t1_argument(const YamlNode& node, std::size_t position, const T1Context& context, Pipeline& pipeline) {
    check_t1_keys(node,
                  {"Name", "Type", "TypeSize", "MemoryType", "MemType", "Size", "FillType", "FillValue", "DataSource"});
    StepSpec& step = pipeline.steps[0];
    const YamlNode* const given = find_t1_key(node, "Name");
    const std::string name = given != nullptr ? given->text() : fmt::format("argument_{}", position);
    if (std::ranges::count(step.arguments, name, &ArgumentSpec::name) > 0) {
        node.fail("two arguments are called '{}'; rename one", name);
    }
    const std::string& memory = node.at("MemoryType").text();
    if (node.at("MemoryType").choice({"Scalar", "Vector", "Local", "Symbol"}) == 0) {
        step.arguments.push_back(t1_scalar(node, name, context));
        return;
    }
    if (memory == "Local") {
        // CUDA passes no pointer to dynamic shared memory.
        const DataType type = t1_type(node);
        const Expression bytes = scalar_count(node, type.lanes * size_of(type.scalar), context);
        step.shared = {fmt::format("({}) + ({})", step.shared.text(), bytes.text()), bytes.place()};
        return;
    }
    const BufferSpec buffer = t1_buffer(node, name, context);
    const YamlNode* const also = find_t1_key(node, "MemType");
    if (memory == "Symbol" || (also != nullptr && also->text() == "Constant")) {
        if (!buffer.fill) {
            node.fail("the symbol '{}' needs a FillType", name);
        }
        pipeline.programs[0].symbols.push_back(buffer);
    }
    if (memory == "Vector") {
        if (pipeline.buffers.size() == job_limits::names) {
            node.fail("the job has more buffers than the limit of {}", job_limits::names);
        }
        pipeline.buffers.push_back(buffer);
        step.arguments.push_back(
            {.kind = ArgumentSpec::Kind::buffer, .name = name, .place = node.place(), .buffer = name});
    }
}

void read_t1_reference(const YamlNode& node, const T1Context& context, Pipeline& pipeline) {
    check_t1_keys(node,
                  {"TargetName", "FillType", "FillValue", "DataSource", "ValidationMethod", "ValidationThreshold"});
    const YamlNode& target = node.at("TargetName");
    const auto buffer = std::ranges::find(pipeline.buffers, target.text(), &BufferSpec::name);
    if (buffer == pipeline.buffers.end()) {
        target.fail("no Vector argument is called '{}'", target.text());
    }
    buffer->expect = t1_data(node, data_type_of(buffer->type, {}).scalar, context);
    if (buffer->expect.kind != DataSpec::Kind::formula && buffer->expect.kind != DataSpec::Kind::file) {
        node.fail("a reference's FillType must be Constant, Generator or BinaryRaw");
    }
    if (const YamlNode* threshold = find_t1_key(node, "ValidationThreshold")) {
        const double amount = context.expression(*threshold).number({});
        if (!(amount >= 0)) {
            threshold->fail("ValidationThreshold must not be negative");
        }
        const YamlNode* const method = find_t1_key(node, "ValidationMethod");
        const bool relative = method != nullptr && method->choice({"AbsoluteDifference", "SideBySideComparison",
                                                                   "SideBySideRelativeComparison"}) == 2;
        buffer->tolerance = relative ? Tolerance{.relative = amount} : Tolerance{.absolute = amount};
    }
}

} // namespace

void read_t1_arguments(const YamlNode& kernel, const T1Context& context, Pipeline& pipeline) {
    std::size_t position = 0;
    if (const YamlNode* arguments = find_t1_key(kernel, "Arguments")) {
        for (const YamlNode& argument : arguments->items()) {
            read_t1_argument(argument, ++position, context, pipeline);
        }
    }
    if (const YamlNode* references = find_t1_key(kernel, "ReferenceArguments")) {
        for (const YamlNode& reference : references->items()) {
            read_t1_reference(reference, context, pipeline);
        }
    }
}

} // namespace gputune
