// Which files `check FOLDER` takes for jobs.

#include "tests/tool/check/program/repository.hpp"

#include <set>

namespace gputune {
namespace {

std::string with_text_replaced(std::string text, const std::string& from, const std::string& to) {
    return text.replace(text.find(from), from.size(), to);
}

void copy_job_into(const Repository& repository, const std::string& folder) {
    for (const std::string file : {"k.cu", "settle.cuh", "job.yaml"}) {
        repository.write(folder + "/" + file, read_file(repository.path(file)));
    }
}

std::map<std::string, std::string> outcomes_by_file(const Json& answer) {
    std::map<std::string, std::string> outcomes;
    for (const Json& job : answer["jobs"]) {
        outcomes[job["file"]] = job["outcome"];
    }
    return outcomes;
}

const std::string job_of_steps = R"(steps:
  - source: k.cu
    kernel: k
    defines: {WASTE: 1}
    block: [32]
    grid: [1]
    arguments: [{name: x, type: float, size: 32, fill: random}, {name: y, type: float, size: 32}]
)";

TEST_CASE("jobs are found at any depth, in the working tree and in either kind of baseline") {
    const Repository repository;
    for (const char* folder : {"all/a/deep", "all/gone", "elsewhere"}) {
        copy_job_into(repository, folder);
    }
    repository.write("all/a/deep/steps.YML", job_of_steps);
    fs::create_directory_symlink("../elsewhere", repository.path("all/linked"));
    fs::create_directory_symlink("..", repository.path("all/up"));
    fs::create_symlink("loop", repository.path("all/loop"));
    repository.commit();
    CHECK(repository.check(0, {"all", "--save", "saved"})["jobs"].size() == 4);

    repository.write("all/a/deep/settle.cuh", Repository::header(1000, "3"));
    fs::remove_all(repository.path("all/gone"));
    for (const char* baseline : {"HEAD", "saved"}) {
        const Json answer = repository.check(1, {"all", "--against", baseline});
        CHECK(outcomes_by_file(answer) == std::map<std::string, std::string>{{"all/a/deep/job.yaml", "wrong"},
                                                                             {"all/a/deep/steps.YML", "wrong"},
                                                                             {"elsewhere/job.yaml", "same"}});
        CHECK(answer["vanished"].size() == 1);
    }
}

TEST_CASE("a new file that is nearly a job fails the check, and the rest are still checked") {
    const Repository repository;
    const std::string job = Repository::job();
    const std::map<std::string, std::string> slips = {
        {"misspelt.yaml", with_text_replaced(job, "kernel:", "kernal:")},
        {"short.yaml", "sorce: k.cu\nkernal: k\n"},
        {"no_source.yaml", with_text_replaced(job, "source: k.cu\n", "")},
        {"sub/syntax.yml", job + "block: [1"},
        {"sub/steps.yaml", with_text_replaced(job_of_steps, "steps:", "stpes:")},
        {"t1.json", R"({"ConfigurationSpace": {}, "KernelSpecifcation": {}})"}};
    std::map<std::string, std::string> expected = {{"job.yaml", "same"}};
    for (const auto& [name, text] : slips) {
        repository.write(name, text);
        expected[name] = "wrong";
    }
    const Json answer = repository.check(2, {".", "--against", "HEAD"});
    CHECK(outcomes_by_file(answer) == expected);
    CHECK(answer["passed"] == false);
    CHECK_CONTAINS(repository.complaint(2, {".", "--against", "HEAD", "--junit", "j.xml", "--markdown", "m.md"}),
                   "misspelt.yaml:2: unknown key 'kernal'");
    CHECK_CONTAINS(read_file(repository.path("j.xml")), "kernal");
}

TEST_CASE("other YAML and JSON, and the copies that tools keep, are not jobs") {
    const Repository repository;
    repository.write(".github/workflows/ci.yml", "name: ci\non: push\njobs: {a: {steps: [{run: nvcc k.cu}]}}\n");
    repository.write("pipeline.yml",
                     "pool: gpu\nparameters: [a]\nsteps: [{task: nvcc, source: k.cu, arguments: -v}]\n");
    repository.write("compose.yaml", "services: {a: {volumes: [{source: ., target: /a}]}}\n");
    repository.write("image.yaml", "source: debian\nkernel: 6.1\n");
    repository.write("model.yaml", "kernel: 3\nblocks: 4\ngrid: 7\nrate: 0.1\n");
    repository.write("chart.yaml", "{{ if .Values.a }}\nsource: a\nkernel: [\n");
    repository.write("compile_commands.json", R"([{"file": "k.cu", "arguments": ["nvcc"]}])");
    repository.write("best.json", R"({"schema": 1, "source": "k.cu", "kernel": "k", "block": 1, "grid": 1})");
    repository.write("launch.json", R"({"kernel": "k", "block": 256, "grid": 64})");
    repository.write("results/bench.json",
                     R"({"results": [{"kernel": "k", "file": "k.cu", "block": 1, "grid": 1, "time_ms": 1}]})");
    repository.write(".gitignore", ".cache\n*.db*\nout/\n");
    fs::create_directory(repository.path("module"));
    repository.commit();
    repository.git({"update-index", "--add", "--cacheinfo", "160000," + std::string(40, '1') + ",module"});
    repository.git({"commit", "--quiet", "--message", "a submodule that is not checked out"});
    repository.write("out/share/job.yaml", Repository::job());
    repository.write("build/share/job.yaml", Repository::job());
    repository.write("build/CMakeCache.txt", "");
    CHECK(repository.check(0, {".", "--against", "HEAD"})["jobs"].size() == 1);
}

TEST_CASE("the baseline's prepare imports the baseline's modules") {
    const Repository repository;
    repository.write("job.yaml",
                     with_text_replaced(Repository::job("prepare: python3 make.py"), "random", "{file: x.bin}"));
    repository.write("make.py", "import sys\nfrom data import byte\nopen('x.bin', 'wb').write(byte.VALUE * 1024)\n"
                                "open('" +
                                    repository.path("seen").string() + "', 'ab').write(byte.VALUE)\n");
    repository.write("data/byte.py", "VALUE = b'='");
    repository.commit();
    repository.write("data/byte.py", "VALUE = b'>'");
    static_cast<void>(repository.run(Repository::words({"job.yaml", "--against", "HEAD"})));
    const std::string seen = read_file(repository.path("seen"));
    CHECK(std::set(seen.begin(), seen.end()) == std::set{'=', '>'});
}

TEST_CASE("the baseline's prepare finds the unlisted files beside it") {
    const Repository repository;
    repository.write("job.yaml",
                     with_text_replaced(Repository::job("prepare: python3 make.py"), "random", "{file: x.bin}"));
    repository.write("make.py", R"(import helper, importlib, pathlib
byte = (pathlib.Path(__file__).parent / "byte.txt").read_bytes()
open("x.bin", "wb").write(byte * importlib.import_module("size").BYTES)
)");
    repository.write("helper.py", "");
    repository.write("size.py", "BYTES = 1024");
    repository.write("byte.txt", "=");
    repository.commit();
    repository.write("helper.py", "# a comment");
    CHECK(repository.check(0, {"job.yaml", "--against", "HEAD"})["jobs"][0]["outcome"] == "same");
}

} // namespace
} // namespace gputune
