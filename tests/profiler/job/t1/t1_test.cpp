#include "profiler/job/resolve/resolver.hpp"
#include "tests/profiler/job/expression/support.hpp"
#include "tuner/space/space.hpp"

#include "profiler/job/read/load_job.hpp"
#include <algorithm>

using namespace gputune;

namespace {

using Edits = std::vector<std::pair<std::string, std::string>>;

/// The fixtures, copied to a folder where one may be changed.
class T1Folder {
public:
    T1Folder() { fs::copy(test_data("t1"), sandbox_.path()); }

    [[nodiscard]] Job load(const std::string& name, const Edits& edits = {}, const std::string& folder = "") const {
        std::string text = read_file(sandbox_.path(name));
        for (const auto& [from, to] : edits) {
            REQUIRE(text.find(from) != std::string::npos);
            for (std::size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size()) {
                text.replace(at, from.size(), to);
            }
        }
        return load_job(sandbox_.write(folder + "job.json", text));
    }

private:
    Sandbox sandbox_;
};

BoundJob bound(const Job& job) {
    return bind_job(job, {.kind = DeviceKind::cuda}).at(0);
}

Space space_of(const Job& job) {
    const BoundJob one = bound(job);
    return {one.parameters, one.constraints, one.scope};
}

Variant first_variant(const Job& job) {
    const Space space = space_of(job);
    return Resolver(bound(job)).resolve(space.config(space.first()));
}

std::vector<double> numbers_in(const Blob& blob, Scalar type) {
    std::vector<double> numbers(blob.size() / size_of(type));
    for (std::size_t at = 0; at < numbers.size(); ++at) {
        numbers[at] = load_scalar<double>(blob.bytes().data(), type, at);
    }
    return numbers;
}

} // namespace

TEST_CASE("Kernel Tuner's dialect: the launch comes from ProblemSize, and not from GlobalSize and LocalSize") {
    const T1Folder folder;
    const Job job = folder.load("kernel_tuner.json");
    CHECK(job.notes.empty());
    CHECK(space_of(job).count() == 6);
    CHECK(to_string(bound(job).default_config) ==
          "block_size_x=64 tile=1 tap_count=4 use_symbol=0 loop_unroll_factor_taps=0");
    const Variant variant = first_variant(job);
    CHECK(variant.launches.at(0).block == Extent{32, 1, 1});
    CHECK(variant.launches.at(0).grid == Extent{16, 1, 1});
    CHECK(variant.buffers.at(1).count == 1008);
    CHECK(std::ranges::min(numbers_in(variant.buffers[1].initial, Scalar::float32)) < -2); // Normal, not uniform.
    CHECK(variant.programs.at(0).variables.at(0).initial.id() == variant.buffers.at(2).initial.id());
    CHECK(variant.launches[0].arguments.size() == 4);
    CHECK(variant.programs[0].request.options.empty());

    const Edits plain = {{R"("GridDivX": ["block_size_x", "tile"],)", ""}, {"[1000]", "1000"}};
    CHECK(first_variant(folder.load("kernel_tuner.json", plain)).launches.at(0).grid == Extent{32, 1, 1});
}

TEST_CASE("an unroll factor is written into its pragma, and 0 removes the pragma but not its line") {
    const T1Folder folder;
    const Job job = folder.load("kernel_tuner.json");
    const Resolver resolver(bound(job));
    Config config = bound(job).default_config;
    const Sources removed = resolver.resolve_without_data(config).programs.at(0).request.sources;
    config.back().value = 2;
    const Sources written = resolver.resolve_without_data(config).programs.at(0).request.sources;
    CHECK(removed.files.at(0).text.find("#pragma") == std::string::npos);
    CHECK_CONTAINS(written.files.at(0).text, "#pragma unroll 2\n");
    CHECK(std::ranges::count(removed.files[0].text, '\n') == std::ranges::count(written.files[0].text, '\n'));
    CHECK(removed.hash != written.hash);
}

TEST_CASE("KTT's dialect") {
    const T1Folder folder;
    const Job job = folder.load("ktt.json");
    CHECK(job.budget.trials == 3);
    CHECK(job.budget.seconds == 600);
    const Variant variant = first_variant(job);
    CHECK(variant.launches.at(0).grid == Extent{8, 1, 1});
    CHECK(variant.launches[0].shared == 256);
    CHECK(variant.launches[0].arguments.size() == 4);
    CHECK(numbers_in(variant.buffers.at(0).initial, Scalar::int32).at(5) == 2);
    CHECK_FALSE(variant.buffers.at(1).initial);
    CHECK(numbers_in(variant.buffers[1].expected, Scalar::float32).at(0) == 10.5);
    CHECK(variant.buffers[1].tolerance.value_or(Tolerance{}).absolute == 0.001);
    const std::vector<double> random = numbers_in(variant.buffers.at(2).initial, Scalar::float32);
    CHECK(random.size() == 64);
    CHECK((std::ranges::min(random) >= 0 && std::ranges::max(random) > 30));
    CHECK(first_variant(folder.load("ktt.json", {{"OpenCL", "CUDA"}})).launches.at(0).grid == Extent{256, 1, 1});
}

TEST_CASE("a T1 file as people save it is the same job") {
    const T1Folder folder;
    const auto fingerprint = [&](const Edits& edits, const std::string& subfolder = "") {
        const BoundJob job = bound(folder.load("kernel_tuner.json", edits, subfolder));
        return Resolver(job).fingerprint(job.default_config);
    };
    const Hash clean = fingerprint({});
    CHECK(fingerprint({{"{\n  \"General\"", "\xef\xbb\xbf{\n  \"General\""}, {"\n", "\r\n"}, {"  ", "\t"}}) == clean);
    CHECK(fingerprint({{"\n", ""}, {"\": ", "\":"}}) == clean);
    CHECK(fingerprint({{"[1000]", "[\"1_000\"]"}, {"\"[4]\"", "[4]"}, {"[\"block_size_y\"]", "\"block_size_y\""}}) ==
          clean);
    CHECK(fingerprint({{"[1000]", "0x3e8"}, {"\"[4]\"", "[4e0]"}, {"\"Default\": 64", "\"Default\": \"64\""}}) ==
          clean);
    CHECK(fingerprint({{"\"JSON\"", R"("\ud83d\ude80 \u00e9")"}}) == clean);
    CHECK(fingerprint({}, "Zoë's jobs/") == clean); // The kernel is one folder up.
}

TEST_CASE("a name that JSON escapes in two halves is one character") {
    const Job job = T1Folder().load("ktt.json", {{"reverse.cu", R"(\uD83D\uDE80\u00e9.cu)"}});
    CHECK(job.pipeline.programs.at(0).source == "🚀é.cu");
}

TEST_CASE("Defaults that the file's own rules forbid are set aside with a note") {
    const T1Folder folder;
    const Job unlisted = folder.load("kernel_tuner.json", {{"\"Default\": 4", "\"Default\": 5"}});
    CHECK_CONTAINS(unlisted.notes.at(0), "job.json:7: the Default of tap_count is not among its Values");
    CHECK(bound(unlisted).default_config.size() == 4);
    const Job invalid = folder.load("kernel_tuner.json", {{"\"Default\": 64", "\"Default\": 32"}});
    CHECK_CONTAINS(invalid.notes.at(0), "job.json:12: the Defaults break");
    CHECK(bound(invalid).default_config.empty());
}

TEST_CASE("a kernel that cannot run as written is refused with the place and the cause, and its space still counts") {
    const T1Folder folder;
    const std::vector<std::array<std::string, 3>> cases = {
        {R"("Language": "CUDA")", R"("Language": "OpenCL")", "job.json:11: the Language is OpenCL"},
        {"reverse.cu", "absent.cu", "job.json:14: there is no source file"},
        {R"("X": "THREADS")", R"("X": "THREAD")", "job.json:17: in `THREAD`: unknown name 'THREAD'; did you mean"},
        {R"("X": "256")", R"("X": "ProblemSize[0]")",
         "job.json:16: in `ProblemSize[0]`: the KernelSpecification has no"},
        {"\"LocalSize\"", "\"Localsize\"", "job.json:17: unknown key 'Localsize'; did you mean 'LocalSize'?"},
        {"\"int32\"", "\"int33\"", "job.json:19: "},
        {"\"Constant\"", "\"Script\"", "job.json:23: 'FillType' must be one of"},
        {", \"FillValue\": 0.5", "", "job.json:21: the scalar 'argument_3' needs a FillValue"},
        {"\"unused\"", "\"output\"", "job.json:24: two arguments are called 'output'"},
        {R"("TargetName": "output")", R"("TargetName": "out")", "job.json:27: no Vector argument is called 'out'"}};
    for (const auto& each : cases) {
        const Job job = folder.load("ktt.json", {{each[0], each[1]}});
        CHECK(space_of(job).count() == 4);
        CHECK_CONTAINS(refusal_of([&] { first_variant(job); }), each[2]);
    }
}

TEST_CASE("a fault in the space or in the JSON names its line") {
    const T1Folder folder;
    const auto refusal = [&](const Edits& edits) {
        return refusal_of([&] { space_of(folder.load("kernel_tuner.json", edits)); });
    };
    CHECK_CONTAINS(refusal({{"* tile ==", "* tiles =="}}),
                   "job.json:12: in `block_size_x * tiles == 64`: unknown name");
    CHECK_CONTAINS(refusal({{"range(2)]", "range(2)"}}), "job.json:6: ");
    CHECK_CONTAINS(refusal({{R"("Name": "tile")", R"("Name": "tap_count")"}}),
                   "job.json:7: 'tap_count' is a parameter twice");
    CHECK_CONTAINS(refusal({{"\"Stream\"", "\"Language\""}}), "job.json:28: ");
    CHECK_CONTAINS(refusal({{"\"Conditions\"", "\"conditions\""}}), "job.json:11: unknown key 'conditions'");
    CHECK_CONTAINS(refusal({{"    ]\n  }\n}", ""}}), "this is not valid JSON");
    CHECK_CONTAINS(refusal({{"\"Conditions\"", "/* two */ \"Conditions\""}}), "job.json:11: JSON has no comments");
}
