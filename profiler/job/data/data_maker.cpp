#include "profiler/job/data/data_maker.hpp"

#include "profiler/base/error.hpp"
#include "profiler/base/text.hpp"
#include "profiler/job/data/mapped_file.hpp"
#include "profiler/job/pipeline_walk.hpp"

#include "profiler/base/machine.hpp"
#include "profiler/base/process.hpp"
#include "profiler/job/expression/narrow_float.hpp"
#include <algorithm>
#include <cmath>
#include <numbers>

namespace gputune {
namespace {

/// SplitMix64's output for one step of its counter.
std::uint64_t random_bits(std::uint64_t seed, std::uint64_t index) {
    std::uint64_t bits = seed + (index + 1) * 0x9e3779b97f4a7c15U;
    bits = (bits ^ (bits >> 30U)) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ (bits >> 27U)) * 0x94d049bb133111ebU;
    return bits ^ (bits >> 31U);
}

/// The top 24 bits, which a float holds exactly, as a number from 0 up to 1.
double unit_interval(std::uint64_t bits) {
    return static_cast<std::int32_t>(bits >> 40U) * 0x1p-24;
}

template <class Element, class Draw>
void fill_as(std::span<std::byte> array, const Draw& draw) {
    constexpr std::size_t piece = std::size_t{1} << 18U;
    for_each_piece(array.size() / sizeof(Element), piece, [&](std::size_t begin, std::size_t end) {
        check_interrupt();
        // Local copies, so that the compiler knows that no store aliases them.
        auto* const elements = reinterpret_cast<Element*>(array.data());
        const Draw own = draw;
        for (std::size_t index = begin; index < end; ++index) {
            elements[index] = static_cast<Element>(own(index));
        }
    });
}

template <class Draw>
void fill_floating(std::span<std::byte> array, Scalar type, const Draw& draw) {
    if (type == Scalar::float32) {
        fill_as<float>(array, draw);
    } else if (type == Scalar::float64) {
        fill_as<double>(array, draw);
    } else if (type == Scalar::half) {
        fill_as<std::uint16_t>(array, [=](std::size_t index) { return narrow_float<half_fraction>(draw(index)); });
    } else {
        fill_as<std::uint16_t>(array, [=](std::size_t index) { return narrow_float<bfloat16_fraction>(draw(index)); });
    }
}

using DataKind = DataSpec::Kind;

constexpr std::int64_t max_buffer_elements = std::int64_t{1} << 40U;

void store_value(void* array, Scalar type, std::size_t index, const Value& value, const std::string& place) {
    const auto* integer = std::get_if<std::int64_t>(&value);
    const auto* real = std::get_if<double>(&value);
    const bool fits = integer != nullptr ? store_scalar(array, type, index, *integer)
                                         : real != nullptr && store_scalar(array, type, index, *real);
    if (!fits) {
        throw InputError("{}: {} does not fit the type {}", place, to_string(value), name_of(type));
    }
}

/// NumPy has no bfloat16, so its bits travel as 16-bit integers.
bool holds_type(Scalar stored, Scalar wanted) {
    return stored == wanted || (wanted == Scalar::bfloat16 && (stored == Scalar::uint16 || stored == Scalar::int16));
}

/// To NumPy, "float" is a double.
std::string numpy_name(Scalar type) {
    const bool ieee = is_floating(type) && type != Scalar::bfloat16;
    return ieee ? fmt::format("float{}", 8 * size_of(type)) : name_of(type);
}

void copy_numbers(const DataFile& file, std::span<std::byte> array) {
    const MappedFile mapped(file.path);
    if (mapped.bytes().size() != file.bytes) {
        throw InputError("{} changed while it was being read", file.name);
    }
    copy_array(mapped.bytes(), file.layout.value_or(ArrayLayout{}), array);
}

} // namespace

void fill_uniform(std::span<std::byte> array, Scalar type, std::uint64_t seed, double low, double high) {
    fill_floating(array, type,
                  [=](std::size_t index) { return low + (high - low) * unit_interval(random_bits(seed, index)); });
}

void fill_integers(std::span<std::byte> array, Scalar type, std::uint64_t seed, std::int64_t low, std::int64_t high) {
    const __uint128_t choices = __uint128_t{static_cast<std::uint64_t>(high) - static_cast<std::uint64_t>(low)} + 1;
    const auto draw = [=](std::size_t index) {
        return static_cast<std::uint64_t>(low) + static_cast<std::uint64_t>(choices * random_bits(seed, index) >> 64U);
    };
    switch (size_of(type)) {
    case 1: return fill_as<std::uint8_t>(array, draw);
    case 2: return fill_as<std::uint16_t>(array, draw);
    case 4: return fill_as<std::uint32_t>(array, draw);
    default: return fill_as<std::uint64_t>(array, draw);
    }
}

void fill_normal(std::span<std::byte> array, Scalar type, std::uint64_t seed, double mean, double deviation) {
    fill_floating(array, type, [=](std::size_t index) {
        const std::uint64_t bits = random_bits(seed, index);
        const float radius = std::sqrt(-2 * std::log(static_cast<float>(1 - unit_interval(bits))));
        const float angle = 2 * std::numbers::pi_v<float> * static_cast<float>(unit_interval(bits << 24U));
        return mean + deviation * radius * std::cos(angle);
    });
}

const DataFile& DataMaker::file_of(const DataSpec& data) {
    return store_->files.open(to_string(data.terms.front().value(scope_)), data.place);
}

std::size_t DataMaker::count_in(const DataSpec& data, Scalar type) {
    if (data.kind == DataKind::list) {
        return list_values(data, scope_).size();
    }
    if (store_ == nullptr) {
        return 0;
    }
    const DataFile& file = file_of(data);
    return file.layout ? file.layout->count : file.bytes / size_of(type);
}

Numbers DataMaker::shape(const BufferSpec& buffer) {
    const DataType type = data_type_of(buffer.type, scope_);
    if (buffer.size) {
        const std::int64_t size = buffer.size->integer(scope_);
        if (size < 0 || size > max_buffer_elements) {
            buffer.size->fail(fmt::format("the size of '{}' is {}, and must be from 0 to 2**40", buffer.name, size));
        }
        return {type.scalar, static_cast<std::size_t>(size) * type.lanes};
    }
    const std::size_t count = count_in(buffer.fill.gives_size() ? buffer.fill : buffer.expect, type.scalar);
    if (count % type.lanes != 0) {
        throw InputError("{}: '{}' is given {} numbers, which do not make whole vectors of {}", buffer.place,
                         buffer.name, count, type.lanes);
    }
    return {type.scalar, count};
}

Numbers DataMaker::initial(const BufferSpec& buffer) {
    const auto [entry, first_time] = filled_.try_emplace(&buffer);
    if (first_time) {
        const Numbers numbers = shape(buffer);
        entry->second = {numbers.type, numbers.count, make(buffer.fill, buffer.name, numbers.type, numbers.count)};
    } else if (!entry->second) {
        throw InputError("{}: the fill of '{}' depends on itself", buffer.fill.place, buffer.name);
    }
    return *entry->second;
}

/// The expected values may be more precise than the kernel's output, but never less.
Scalar DataMaker::expected_type_in(const DataSpec& data, Scalar type) {
    if (data.kind != DataKind::file) {
        return type == Scalar::half || type == Scalar::bfloat16 ? Scalar::float32 : type;
    }
    if (store_ == nullptr || !file_of(data).layout) {
        return type;
    }
    const Scalar stored = file_of(data).layout->type;
    return is_floating(stored) == is_floating(type) && size_of(stored) > size_of(type) ? stored : type;
}

bool DataMaker::is_fixed(const DataSpec& data) const {
    const auto is_constant = [&](const std::string& name) {
        return scope_.find(name) != nullptr && find_setting(config_, name) == nullptr;
    };
    return std::ranges::all_of(data.terms,
                               [&](const Expression& term) { return std::ranges::all_of(term.names(), is_constant); });
}

Numbers DataMaker::expected(const BufferSpec& buffer) {
    Numbers numbers = shape(buffer);
    const DataSpec& data = buffer.expect;
    if (!data || (draw_ != 0 && is_fixed(data))) {
        return numbers;
    }
    numbers.type = expected_type_in(data, numbers.type);
    if (buffer.verify == Verify::sum && data.kind != DataKind::formula) {
        numbers.count = count_in(data, numbers.type);
    } else if (buffer.verify == Verify::sum && !data.terms.front().uses("i")) {
        numbers = {is_floating(numbers.type) ? Scalar::float64 : Scalar::int64, 1};
    }
    numbers.blob = make(data, buffer.name, numbers.type, numbers.count);
    return numbers;
}

bool DataMaker::expects_from_data(const BufferSpec& buffer) const {
    return buffer.expect.kind == DataKind::formula &&
           std::ranges::any_of(buffer.expect.terms.front().names(), [&](const std::string& name) {
               return name != "i" && name != buffer.name && scope_.find(name) == nullptr;
           });
}

std::string DataMaker::value(const ArgumentSpec& argument) {
    const DataType type = data_type_of(argument.type, scope_);
    const DataSpec& data = argument.value;
    if (data.kind != DataKind::formula && data.kind != DataKind::list) {
        std::string bytes(type.lanes * size_of(type.scalar), '\0');
        const Blob blob = make(data, argument.name, type.scalar, type.lanes);
        std::ranges::copy(blob.bytes(), reinterpret_cast<std::byte*>(bytes.data()));
        return bytes;
    }
    std::vector<Value> values = list_values(data, scope_);
    if (values.size() == 1) {
        values.resize(type.lanes, Value(values.front()));
    }
    if (values.empty() || values.size() % type.lanes != 0) {
        throw InputError("{}: '{}' takes {}, and is given {}", data.place, argument.name,
                         count_of(type.lanes, "number"), values.size());
    }
    std::vector<std::uint64_t> aligned(values.size());
    for (std::size_t index = 0; index < values.size(); ++index) {
        store_value(aligned.data(), type.scalar, index, values[index], data.place);
    }
    return {reinterpret_cast<const char*>(aligned.data()), values.size() * size_of(type.scalar)};
}

Blob DataMaker::make(const DataSpec& data, const std::string& name, Scalar type, std::size_t count) {
    if (!data || store_ == nullptr) {
        return {};
    }
    Hasher recipe;
    recipe.add(fmt::format("{} {} {}", static_cast<int>(data.kind), name_of(type), count));
    if (data.kind == DataKind::file) {
        return from_file(data, name, type, count, recipe);
    }
    if (data.kind == DataKind::formula) {
        return from_formula(data.terms.front(), type, count, recipe);
    }
    if (data.kind != DataKind::list) {
        return from_random(data, name, type, count, recipe);
    }
    const std::vector<Value> values = list_values(data, scope_);
    if (values.size() != count) {
        throw InputError("{}: this lists {}, and '{}' holds {}", data.place, count_of(values.size(), "number"), name,
                         count);
    }
    std::ranges::for_each(values, [&](const Value& value) { recipe.add(to_string(value)); });
    return store_->blobs.get(recipe.finish(), count * size_of(type), [&](std::span<std::byte> array) {
        for (std::size_t index = 0; index < count; ++index) {
            store_value(array.data(), type, index, values[index], data.place);
        }
    });
}

Blob DataMaker::from_file(const DataSpec& data, const std::string& name, Scalar type, std::size_t count,
                          Hasher recipe) {
    const DataFile& file = file_of(data);
    const auto refuse = [&](const std::string& cause) { store_->files.refuse(file, data.place, cause); };
    if (file.layout && !holds_type(file.layout->type, type)) {
        refuse(fmt::format("holds {}, and '{}' is {}; save it with .astype('{}'), or change 'type:'",
                           name_of(file.layout->type), name, name_of(type), numpy_name(type)));
    }
    if (file.layout && file.layout->count != count) {
        refuse(fmt::format("holds {}, and '{}' has {}", count_of(file.layout->count, "number"), name, count));
    }
    if (!file.layout && file.bytes != count * size_of(type)) {
        refuse(fmt::format("has {} bytes, and '{}' needs {}: {} of {}", file.bytes, name, count * size_of(type),
                           count_of(count, "number"), name_of(type)));
    }
    return store_->blobs.get(recipe.add(store_->files.hash_of(file.path)).finish(), count * size_of(type),
                             [&](std::span<std::byte> array) { copy_numbers(file, array); });
}

Blob DataMaker::from_formula(const Expression& formula, Scalar type, std::size_t count, Hasher recipe) {
    Scope scope;
    std::vector<std::vector<std::uint64_t>> vectors;
    std::vector<Blob> arrays;
    recipe.add(formula.text());
    for (const std::string& name : formula.names()) {
        if (name == "i") {
            continue;
        }
        if (const Scope::Meaning* meaning = scope_.find(name)) {
            scope.set(name, std::get<Value>(*meaning));
            recipe.add(to_string(std::get<Value>(*meaning)));
        } else if (const BufferSpec* buffer = find_buffer(pipeline_, name)) {
            const Numbers numbers = initial(*buffer);
            scope.set_array(name, {numbers.type, arrays.emplace_back(numbers.blob).bytes().data(), numbers.count});
            recipe.add(numbers.blob.id());
        } else if (const auto scalars = scalars_of(pipeline_); scalars.contains(name)) {
            // Use the value that the kernel gets, which is rounded to the argument's type.
            const ArgumentSpec& argument = *scalars.at(name);
            const Scalar scalar = data_type_of(argument.type, scope_).scalar;
            const std::string bytes = value(argument);
            void* aligned = std::memcpy(vectors.emplace_back(bytes.size()).data(), bytes.data(), bytes.size());
            if (bytes.size() > size_of(scalar)) {
                scope.set_array(name, {scalar, static_cast<std::byte*>(aligned), bytes.size() / size_of(scalar)});
            } else if (is_floating(scalar)) {
                scope.set(name, load_scalar<double>(aligned, scalar, 0));
            } else {
                scope.set(name, load_scalar<std::int64_t>(aligned, scalar, 0));
            }
            recipe.add(name_of(scalar)).add(bytes);
        }
    }
    return store_->blobs.get(recipe.finish(), count * size_of(type),
                             [&](std::span<std::byte> array) { formula.fill(scope, type, array); });
}

Blob DataMaker::from_random(const DataSpec& data, const std::string& name, Scalar type, std::size_t count,
                            Hasher recipe) {
    const bool normal = data.kind == DataKind::normal;
    if (!is_floating(type) && (normal || data.terms.empty())) {
        throw InputError("{}: random integers need a range, since they may be indices: write {{random: [low, high]}} "
                         "for '{}'",
                         data.place, name);
    }
    const double first = data.terms.empty() ? -1 : data.terms[0].number(scope_);
    const double second = data.terms.empty() ? 1 : data.terms[1].number(scope_);
    if (!std::isfinite(second - first) || second < (normal ? 0 : first)) {
        throw InputError("{}: [{}, {}] is not {}", data.place, first, second,
                         normal ? "a mean and a standard deviation" : "a range from low to high");
    }
    const std::string seed_text = draw_ == 0 ? name : fmt::format("{}, draw {}", name, draw_);
    recipe.add(seed_text);
    for (const Expression& term : data.terms) {
        std::uint64_t trial = 0;
        store_value(&trial, type, 0, term.value(scope_), data.place + (is_floating(type) ? "" : ": both ends count"));
        recipe.add(to_string(term.value(scope_)));
    }
    return store_->blobs.get(recipe.finish(), count * size_of(type), [&](std::span<std::byte> array) {
        const std::uint64_t seed = std::stoull(hash_bytes(seed_text).substr(0, 16), nullptr, 16);
        if (is_floating(type)) {
            (normal ? fill_normal : fill_uniform)(array, type, seed, first, second);
        } else {
            fill_integers(array, type, seed, data.terms[0].integer(scope_), data.terms[1].integer(scope_));
        }
    });
}

} // namespace gputune
