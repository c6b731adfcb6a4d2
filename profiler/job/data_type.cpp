#include "profiler/job/data_type.hpp"

#include "profiler/base/text.hpp"

#include <fmt/core.h>

#include <sstream>

namespace gputune {
namespace {

using TypeTable = std::map<std::string, DataType, std::less<>>;

TypeTable make_type_table() {
    struct Family {
        Scalar scalar;
        std::string vector_stem;
        std::vector<std::string> spellings;
    };
    const std::vector<Family> families = {
        {Scalar::int8, "char", {"char", "signed char", "i8"}},
        {Scalar::int16, "short", {"short", "short int", "signed short", "i16"}},
        {Scalar::int32, "int", {"int", "signed", "signed int", "intc", "i32"}},
        {Scalar::int64, "long", {"long", "long int", "ptrdiff_t", "ssize_t", "intptr_t", "intp", "i64"}},
        {Scalar::int64, "longlong", {"long long", "long long int", "longlong"}},
        {Scalar::uint8, "uchar", {"unsigned char", "uchar", "ubyte", "bool", "bool_", "u8"}},
        {Scalar::uint16, "ushort", {"unsigned short", "unsigned short int", "ushort", "u16"}},
        {Scalar::uint32, "uint", {"unsigned", "unsigned int", "uint", "uintc", "u32"}},
        {Scalar::uint64,
         "ulong",
         {"unsigned long", "unsigned long int", "ulong", "size_t", "uintptr_t", "uintp", "u64"}},
        {Scalar::uint64, "ulonglong", {"unsigned long long", "unsigned long long int", "ulonglong"}},
        {Scalar::half, "", {"float16", "__half", "fp16", "f16"}},
        {Scalar::bfloat16, "", {"__nv_bfloat16", "nv_bfloat16", "bf16"}},
        {Scalar::float32, "float", {"float32", "single", "fp32", "f32"}},
        {Scalar::float64, "double", {"float64", "fp64", "f64"}},
    };
    TypeTable table = {
        {"half2", {Scalar::half, 2}},
        {"__half2", {Scalar::half, 2}},
        {"bfloat162", {Scalar::bfloat16, 2}},
        {"nv_bfloat162", {Scalar::bfloat16, 2}},
        {"__nv_bfloat162", {Scalar::bfloat16, 2}},
        {"complex64", {Scalar::float32, 2}},
        {"cuComplex", {Scalar::float32, 2}},
        {"cuFloatComplex", {Scalar::float32, 2}},
        {"complex128", {Scalar::float64, 2}},
        {"cuDoubleComplex", {Scalar::float64, 2}},
        {"dim3", {Scalar::uint32, 3}},
    };
    for (const Family& family : families) {
        const std::string name = name_of(family.scalar);
        table[name] = {family.scalar};
        if (!is_floating(family.scalar)) {
            table[name + "_t"] = {family.scalar};
        }
        for (const std::string& spelling : family.spellings) {
            table[spelling] = {family.scalar};
        }
        for (std::size_t lanes = 1; lanes <= 4 && !family.vector_stem.empty(); ++lanes) {
            table[family.vector_stem + std::to_string(lanes)] = {family.scalar, lanes};
        }
    }
    return table;
}

const TypeTable& type_table() {
    static const TypeTable table = make_type_table();
    return table;
}

std::string bare_type_name(std::string_view name) {
    std::istringstream stream{std::string(name.ends_with('*') ? name.substr(0, name.size() - 1) : name)};
    std::vector<std::string> words;
    for (std::string word; stream >> word;) {
        for (const std::string_view prefix : {"cuda::", "std::", "np.", "numpy.", "torch."}) {
            word.erase(0, word.starts_with(prefix) ? prefix.size() : 0);
        }
        if (word != "const") {
            words.push_back(word);
        }
    }
    return join(words, " ");
}

} // namespace

std::optional<DataType> find_data_type(std::string_view name) {
    const TypeTable& table = type_table();
    auto found = table.find(name);
    if (found == table.end()) {
        found = table.find(bare_type_name(name));
    }
    return found == table.end() ? std::nullopt : std::optional(found->second);
}

DataType data_type_of(const Expression& name, const Scope& scope) {
    const std::string spelled = to_string(name.value(scope));
    if (const auto type = find_data_type(spelled)) {
        return *type;
    }
    std::vector<std::string> known;
    for (const auto& entry : type_table()) {
        known.push_back(entry.first);
    }
    const std::string hint = spelling_hint(spelled, known);
    name.fail(fmt::format("unknown type '{}'{}", spelled,
                          hint.empty() ? "; use int8 to int64, uint8 to uint64, half, bfloat16, float, double, or a "
                                         "vector type such as float4"
                                       : hint));
}

} // namespace gputune
