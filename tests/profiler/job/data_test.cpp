#include "profiler/job/data/blob_cache.hpp"
#include "profiler/job/data/npy.hpp"
#include "profiler/job/data_type.hpp"
#include "tests/profiler/job/job_folder.hpp"

#include <fmt/format.h>
#include <rapidcheck.h>

#include <algorithm>
#include <cmath>
#include <numeric>

namespace gputune {
namespace {

std::string npy_file(const std::string& descr, const std::string& shape, const std::string& data,
                     bool fortran = false) {
    const std::string header =
        fmt::format("{{'descr': {}, 'fortran_order': {}, 'shape': {}, }}\n", descr, fortran ? "True" : "False", shape);
    return "\x93NUMPY" + std::string{1, 0, static_cast<char>(header.size()), 0} + header + data;
}

TEST_CASE("types have their C, CUDA and NumPy spellings") {
    CHECK(find_data_type("unsigned  long long") == DataType{Scalar::uint64});
    CHECK(find_data_type("const std::int16_t*") == DataType{Scalar::int16});
    CHECK(find_data_type("torch.float16") == DataType{Scalar::half});
    CHECK(find_data_type("__nv_bfloat162") == DataType{Scalar::bfloat16, 2});
    CHECK(find_data_type("uchar3") == DataType{Scalar::uint8, 3});
    CHECK_FALSE(find_data_type("float**"));
}

TEST_CASE("buffers are filled, and expectations see the initial contents") {
    const Variant variant = JobFolder().variant(with_arguments({
        "{name: a, type: float, value: 0.1}",
        "{name: v, type: int2, value: [3, 4]}",
        R"({name: twice, type: int16, size: 3, fill: "2 * ramp[i]"})",
        "{name: ramp, type: int8, size: 3, fill: i - 1}",
        R"({name: listed, type: float2, fill: [1, 2, 3, -.inf]})",
        R"({name: out, type: double, size: 2, expect: "a * twice[2] + v[i]"})",
    }));
    CHECK(initial_of(variant.buffers[0]) == NumberList{-2, 0, 2});
    CHECK(initial_of(variant.buffers[2]) == NumberList{1, 2, 3, -HUGE_VAL});
    CHECK_FALSE(variant.buffers[3].initial);
    CHECK(numbers_in(variant.buffers[3].expected, Scalar::float64) == NumberList{0.1F * 2.0 + 3, 0.1F * 2.0 + 4});
    const std::vector<Argument>& arguments = variant.launches.front().arguments;
    CHECK(arguments[0].parts.front().bytes == bytes_of({0.1F}));
    CHECK(arguments[0].parts.front().kind == TypeKind::floating);
    CHECK(arguments[1].parts.front().bytes == bytes_of({3, 4}));
    CHECK(arguments[3].parts.front().buffer == 1);
}

TEST_CASE("a fill that cannot be made says why") {
    const JobFolder folder;
    const auto error = [&](const std::string& keys) {
        return folder.error(with_arguments({"{name: x, " + keys + "}"}));
    };
    CHECK_CONTAINS(error("type: int, size: 4, fill: random"), "{random: [low, high]}");
    CHECK_CONTAINS(error("type: uint8, size: 4, fill: {random: [0, 256]}"), "256 does not fit the type uint8");
    CHECK_CONTAINS(error("type: float, size: 4, fill: {random: [1, 0]}"), "not a range from low to high");
    CHECK_CONTAINS(error("type: float, size: 4, fill: [1, 2]"), "lists 2 numbers, and 'x' holds 4");
    CHECK_CONTAINS(error(R"(type: float, size: 4, fill: "x[i]")"), "depends on itself");
    CHECK_CONTAINS(error(R"(type: float, size: 4, expect: "x[i]")"), "'x' has no 'fill'");
    CHECK_CONTAINS(error("type: float, size: 4, fill: x.npy"), "{file: x.npy}");
    CHECK_CONTAINS(error("type: float, size: 4, tolerance: -1"), "not negative");
    CHECK_CONTAINS(error("type: float"), "needs 'size:'");
}

TEST_CASE("reduced precision is judged against a float") {
    const Variant variant =
        JobFolder().variant(with_arguments({"{name: h, type: half, size: 1, fill: 70000, expect: 70000}",
                                            "{name: b, type: bfloat16, size: 1, fill: 70000}"}));
    CHECK(std::isinf(initial_of(variant.buffers[0]).front()));
    CHECK(numbers_in(variant.buffers[0].expected, variant.buffers[0].expected_type) == NumberList{70000});
    CHECK(initial_of(variant.buffers[1]) == NumberList{70144});
}

TEST_CASE("random data depends on the buffer's name and the index alone") {
    const JobFolder folder;
    const auto draw = [&](const std::string& keys) {
        return initial_of(folder.variant(with_arguments({"{" + keys + "}"})).buffers.front());
    };
    const NumberList many = draw("name: x, type: float, size: 2**19, fill: random");
    const NumberList few = draw("name: x, type: double, size: 100, fill: random");
    CHECK(std::equal(few.begin(), few.end(), many.begin()));
    CHECK(few != draw("name: y, type: double, size: 100, fill: random"));
    CHECK(std::ranges::min(many) == doctest::Approx(-1).epsilon(1e-3));
    CHECK(std::ranges::max(many) == doctest::Approx(1).epsilon(1e-3));
    CHECK(std::fabs(std::reduce(many.begin(), many.end()) / many.size()) < 0.005);

    const NumberList dice = draw("name: x, type: int8, size: 6000, fill: {random: [-2, 3]}");
    for (int face = -2; face <= 3; ++face) {
        CHECK(std::abs(std::ranges::count(dice, face) - 1000) < 130);
    }
    const NumberList normal = draw("name: x, type: float, size: 20000, fill: {normal: [5, 2]}");
    const auto within_one_deviation = std::ranges::count_if(normal, [](double x) { return std::fabs(x - 5) < 2; });
    CHECK(within_one_deviation / 20000.0 == doctest::Approx(0.683).epsilon(0.01));
}

TEST_CASE("a .npy or raw file is read right or refused") {
    const JobFolder folder;
    const std::string floats = bytes_of({1.0F, 2.0F, 3.0F, 4.0F});
    std::string swapped = bytes_of({4.0F, 3.0F, 2.0F, 1.0F});
    std::ranges::reverse(swapped);
    const std::string job = with_arguments({"{name: x, type: float, size: 4, fill: {file: x.npy}}"});
    for (const std::string& file : {npy_file("'<f4'", "(2, 2)", floats), npy_file("'>f4'", "(4,)", swapped),
                                    npy_file("'<f4'", "(1, 4)", floats, true), npy_file("'<c8'", "(2,)", floats),
                                    npy_header(Scalar::float32, 4) + floats}) {
        folder.write("x.npy", file);
        CHECK(initial_of(folder.variant(job).buffers.front()) == NumberList{1, 2, 3, 4});
    }
    const auto error = [&](const std::string& file) {
        folder.write("x.npy", file);
        return folder.error(job);
    };
    CHECK_CONTAINS(error(replaced(npy_file("'<f4'", "(2, 2)", floats), "False", "Maybe")),
                   "job.yaml:6: x.npy has a damaged");
    CHECK_CONTAINS(error(npy_file("'<i4'", "(4,)", floats)),
                   "x.npy holds int32, and 'x' is float; save it with .astype('float32')");
    CHECK_CONTAINS(error(npy_file("'<f4'", "(5,)", floats)), "cut short");
    CHECK_CONTAINS(error(npy_file("'<f4'", "(3,)", floats.substr(4))), "holds 3 numbers, and 'x' has 4");
    CHECK_CONTAINS(error(npy_file("[('a', '<f4')]", "(4,)", floats)), "not plain numbers");
    CHECK_CONTAINS(error(npy_file("'<f4'", "(4611686018427387905, 4)", floats)), "damaged");
    CHECK_CONTAINS(error(floats), "neither in the .npy format");

    folder.write("x.bin", floats);
    CHECK(folder.variant(with_arguments({"{name: x, type: float2, fill: {file: x.bin}}"})).buffers.front().count == 4);
    CHECK_CONTAINS(folder.error(with_arguments({"{name: x, type: float, size: 3, fill: {file: x.bin}}"})),
                   "has 16 bytes");
}

TEST_CASE("an array in Fortran order arrives row by row, in any shape, type and byte order") {
    CHECK(rc::check([] {
        const auto shape =
            *rc::gen::container<std::vector<std::size_t>>(*rc::gen::resize(100, rc::gen::inRange<std::size_t>(1, 5)),
                                                          rc::gen::element<std::size_t>(1, 2, 2, 3, 3, 5, 33));
        const std::string code = *rc::gen::element<std::string>("u1", "f2", "f4", "i8", "c8", "c16");
        const bool big_endian = *rc::gen::arbitrary<bool>();
        const std::size_t size = std::stoul(code.substr(1));
        const std::size_t part = code[0] == 'c' ? size / 2 : size;
        const std::size_t count = std::accumulate(shape.begin(), shape.end(), std::size_t{1}, std::multiplies());
        RC_PRE(count < 6000U);
        std::string by_rows;
        std::string stored(count * size, '\0');
        for (std::size_t element = 0; element < count; ++element) {
            std::size_t position = 0;
            for (std::size_t axis = shape.size(), rest = element; axis-- > 0; rest /= shape[axis]) {
                position = position * shape[axis] + rest % shape[axis];
            }
            for (std::size_t byte = 0; byte < size; ++byte) {
                by_rows += static_cast<char>((element * size + byte) % 251);
                stored[position * size + (big_endian ? byte ^ (part - 1) : byte)] = by_rows.back();
            }
        }
        const std::string file = npy_file(fmt::format("'{}{}'", big_endian ? '>' : '<', code),
                                          fmt::format("({},)", fmt::join(shape, ", ")), stored, true);
        std::string read(by_rows.size(), '\0');
        copy_array(file, npy_layout(file).value(), std::as_writable_bytes(std::span(read)));
        RC_ASSERT(read == by_rows);
    }));
}

TEST_CASE("an expected file may be wider than its buffer, and a file may give a scalar") {
    const JobFolder folder;
    folder.write("y.npy", npy_file("'<f8'", "(2,)", bytes_of({0.1, 0.2})));
    folder.write("n.npy", npy_file("'<i4'", "()", bytes_of({7})));
    const Variant variant = folder.variant(
        with_arguments({"{name: n, type: int, value: {file: n.npy}}", "{name: y, type: half, expect: {file: y.npy}}"}));
    CHECK(variant.launches.front().arguments.front().parts.front().bytes == bytes_of({7}));
    CHECK(variant.buffers.front().count == 2);
    CHECK(numbers_in(variant.buffers.front().expected, variant.buffers.front().expected_type) == NumberList{0.1, 0.2});
    CHECK_CONTAINS(folder.error(with_arguments({"{name: y, type: int32, expect: {file: y.npy}}"})), "holds double");
}

TEST_CASE("a damaged .npy file never has a layout that reaches past its end") {
    CHECK(rc::check([] {
        std::string file = npy_file("'<f4'", "(2, 3)", std::string(24, 'x'));
        file[*rc::gen::resize(100, rc::gen::inRange<std::size_t>(0, file.size()))] = *rc::gen::arbitrary<char>();
        file.resize(file.size() - *rc::gen::element(0, 0, 1, 40, 80));
        std::optional<ArrayLayout> layout;
        try {
            layout = npy_layout(file);
        } catch (const InputError&) {
            return;
        }
        RC_ASSERT(!layout || layout->offset + layout->count * size_of(layout->type) == file.size());
    }));
}

TEST_CASE("data is made once, and again only where it follows a parameter") {
    const JobFolder folder;
    const Resolver resolver = folder.resolver(with_arguments({"{name: x, type: float, size: 8, fill: random}",
                                                              "{name: y, type: float, size: 8, fill: P * i}"}) +
                                              "parameters: {P: [1, 2]}\n");
    const Variant one = resolver.resolve(config_of({{"P", 1}}));
    const Variant two = resolver.resolve(config_of({{"P", 2}}));
    CHECK(one.buffers[0].initial.descriptor() == two.buffers[0].initial.descriptor());
    CHECK(one.buffers[1].initial.id() != two.buffers[1].initial.id());
    CHECK(initial_of(two.buffers[1]).back() == 14);
    CHECK_FALSE(resolver.resolve_without_data(config_of({{"P", 1}})).buffers[0].initial);
}

TEST_CASE("the cache forgets old data, and keeps what every round asks for") {
    BlobCache cache(100);
    std::map<Hash, int> made;
    const auto ask = [&](const Hash& recipe) { cache.get(recipe, 60, [&](std::span<std::byte>) { ++made[recipe]; }); };
    for (int round = 0; round < 20; ++round) {
        cache.begin_round();
        ask(std::to_string(round % 10));
        ask("shared");
    }
    CHECK(made["shared"] == 1);
    CHECK(made["0"] == 2);
}

} // namespace
} // namespace gputune
