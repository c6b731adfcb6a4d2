// An edit is held to the baseline's way of checking as well as to its own.

#include "tests/tool/check/program/repository.hpp"

namespace gputune {
namespace {

const std::vector<std::string> allowing_changes = {"job.yaml", "--against", "HEAD", "--allow-changed"};

TEST_CASE("an edit cannot pass by loosening its own tolerance") {
    for (const std::string truth : {"", ", expect: '4 * x[i]'"}) {
        CAPTURE(truth);
        const Repository repository;
        repository.write("job.yaml", Repository::job("", truth + ", fill: 0"));
        repository.commit();
        repository.write("job.yaml", Repository::job("", truth + ", fill: 0, tolerance: 0.05"));
        CHECK(repository.check(0)["jobs"][0]["outcome"] == "same");

        repository.write("settle.cuh", Repository::header(1000, "2.02f"));
        const Json answer = repository.check(1);
        CHECK(answer["jobs"][0]["outcome"] == "wrong");
        CHECK_CONTAINS(answer.dump(), "The baseline's tolerance and kind of check apply too");
        CHECK(repository.check(0, allowing_changes)["jobs"][0]["outcome"] == "same");
    }
}

TEST_CASE("an edit cannot pass by choosing a weaker kind of check") {
    for (const std::string kind : {"sum", "sorted"}) {
        CAPTURE(kind);
        const Repository repository;
        std::string source = read_file(repository.path("k.cu"));
        repository.write("k.cu", source.replace(source.find("y[i]"), 4, "y[i ^ 1]"));
        repository.write("job.yaml", Repository::job("", ", verify: {as: " + kind + "}"));
        CHECK(repository.check(1)["jobs"][0]["outcome"] == "wrong");
        CHECK(repository.check(0, allowing_changes)["jobs"][0]["outcome"] == "same");
    }
}

TEST_CASE("an edit cannot pass by giving its output a less precise type") {
    const Repository repository;
    std::string source = read_file(repository.path("k.cu"));
    repository.write("k.cu", "#include <cuda_fp16.h>\n" + source.replace(source.find("float* y"), 5, "half"));
    std::string job = Repository::job();
    repository.write("job.yaml", job.replace(job.rfind("float"), 5, "half"));
    CHECK_CONTAINS(repository.check(4).dump(), "verified 'y' as float, and it is now half");
    CHECK(repository.check(0, allowing_changes)["jobs"][0]["outcome"] == "same");
}

TEST_CASE("an edit is verified on other draws of the random fills too") {
    const Repository repository;
    // A wrong `expect` makes the message show the first draw's x[0].
    repository.write("probe.cu", "__global__ void k(const float* x, float* y) { y[threadIdx.x] = x[0]; }");
    std::string probe = Repository::job("", ", expect: 2");
    repository.write("probe.yaml", probe.replace(probe.find("k.cu"), 4, "probe.cu"));
    const std::string reason = repository.check(1, {"probe.yaml", "--save", "unused"})["jobs"][0]["reason"];
    const std::size_t begin = reason.find("y[0] is ") + 8;
    const std::string first = reason.substr(begin, reason.find(',', begin) - begin);

    std::string source = read_file(repository.path("k.cu"));
    repository.write("k.cu", source.replace(source.find("settle(x[i])"), 0, "x[0] != float(" + first + ") ? 7 : "));
    const Json answer = repository.check(1)["jobs"][0];
    CHECK(answer["outcome"] == "wrong");
    CHECK_CONTAINS(answer["reason"].get<std::string>(), "on another draw of the random fills, y[0] is 7");
}

TEST_CASE("an edit that changes only a result in a variable is wrong") {
    const Repository repository;
    const auto write_kernel = [&](const std::string& statement) {
        repository.write("k.cu", "#include \"settle.cuh\"\n__device__ int seen;\n"
                                 "__global__ void k(const float* x, float* y) {\n"
                                 "const int i = blockIdx.x * blockDim.x + threadIdx.x;\ny[i] = settle(x[i]);\n" +
                                     statement + "}");
    };
    write_kernel("atomicAdd(&seen, 1);");
    repository.commit();
    for (const std::string statement : {"if (i > 0) atomicAdd(&seen, 1);", ""}) {
        write_kernel(statement);
        const Json answer = repository.check(1);
        CHECK(answer["jobs"][0]["outcome"] == "wrong");
        CHECK_CONTAINS(answer.dump(), "seen");
    }
}

} // namespace
} // namespace gputune
