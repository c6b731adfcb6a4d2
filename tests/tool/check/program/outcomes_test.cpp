#include "tests/tool/check/program/repository.hpp"

#include <algorithm>

namespace gputune {
namespace {

TEST_CASE("an edit to a header is the same, slower, faster or wrong") {
    const Repository repository;
    repository.write("settle.cuh", "// A comment.\n" + Repository::header(1000));
    Json job = repository.check(0)["jobs"][0];
    CHECK(job["outcome"] == "same");
    CHECK(job["identical"] == true);
    CHECK(job["rounds"] == 0);

    repository.write("settle.cuh", Repository::header(1008));
    job = repository.check(0)["jobs"][0];
    CHECK(job["outcome"] == "same");
    CHECK(job["rounds"] >= 13);

    repository.write("settle.cuh", Repository::header(10000));
    job = repository.check(1, {"job.yaml", "--against", "HEAD", "--junit", "j.xml", "--markdown", "m.md"})["jobs"][0];
    CHECK(job["outcome"] == "slower");
    CHECK(job["ratio"] > 1.6);
    CHECK_CONTAINS(read_file(repository.path("j.xml")), "<failure type=\"slower\"");
    CHECK_CONTAINS(read_file(repository.path("m.md")), "| job | **slower** |");
    CHECK(repository.check(4, {"job.yaml", "--against", "HEAD", "--budget", "0.001ms"})["jobs"][0]["outcome"] ==
          "inconclusive");

    repository.commit();
    repository.write("settle.cuh", Repository::header(1000));
    CHECK(repository.check(0)["jobs"][0]["outcome"] == "faster");

    // With no truth of its own, the edit agrees with itself.
    repository.write("settle.cuh", Repository::header(1000, "3"));
    job = repository.check(1)["jobs"][0];
    CHECK(job["outcome"] == "wrong");
    CHECK_CONTAINS(job["reason"], "but the baseline gives");

    repository.write("job.yaml", Repository::job("", ", expect: '6 * x[i]'"));
    CHECK(repository.check(0)["jobs"][0]["outcome"] == "faster");

    repository.write("settle.cuh", "not C++");
    CHECK(repository.check(1)["jobs"][0]["status"] == "compile");
}

TEST_CASE("identical code is still verified, and a broken baseline does not open the gate") {
    const Repository repository;
    repository.write("job.yaml", Repository::job("", ", expect: '5 * x[i]'"));
    repository.commit();
    CHECK(repository.check(1)["jobs"][0]["outcome"] == "wrong");

    repository.write("job.yaml", Repository::job("", ", expect: '4 * x[i]'"));
    CHECK_CONTAINS(repository.check(4)["jobs"][0]["reason"], "the baseline does not work");
    CHECK(repository.check(0, {"job.yaml", "--against", "HEAD", "--allow-new"})["jobs"][0]["outcome"] == "new");

    // Deleting the expectation, or renaming the output, does not let a wrong edit by.
    repository.commit();
    repository.write("job.yaml", Repository::job());
    repository.write("settle.cuh", Repository::header(1000, "3"));
    CHECK(repository.check(1)["jobs"][0]["outcome"] == "wrong");
    std::string renamed = Repository::job();
    repository.write("job.yaml", renamed.replace(renamed.find("name: y"), 7, "name: z"));
    CHECK_CONTAINS(repository.check(4)["jobs"][0]["reason"], "verified 'y', which the job no longer has");
    repository.write("job.yaml", Repository::job("", ", verify: false"));
    CHECK_CONTAINS(repository.check(4)["jobs"][0]["reason"], "now has `verify: false`");
    CHECK(repository.check(0, {"job.yaml", "--against", "HEAD", "--allow-changed"})["jobs"][0]["outcome"] == "same");
}

TEST_CASE("a reference that goes wrong together with the kernel does not vouch for it") {
    const Repository repository;
    repository.write("job.yaml", Repository::job("reference: {kernel: k}"));
    repository.commit();
    repository.write("settle.cuh", Repository::header(1000, "3"));
    CHECK_CONTAINS(repository.check(1)["jobs"][0]["reason"], "but the baseline gives");
    CHECK(repository.check(0, {"job.yaml", "--against", "HEAD", "--allow-changed"})["jobs"][0]["outcome"] == "same");
}

TEST_CASE("a problem that has shrunk under another name is not called faster") {
    const Repository repository;
    std::string job = Repository::job("constants: {N: 32}", ", expect: '4 * x[i]'");
    std::ranges::replace(job, 'N', 'M');
    repository.write("job.yaml", job);
    CHECK_CONTAINS(repository.check(4)["jobs"][0]["reason"], "32 elements, and 256 in the baseline");
    CHECK(repository.check(0, {"job.yaml", "--against", "HEAD", "--allow-changed"})["jobs"][0]["outcome"] == "new");
}

TEST_CASE("each side runs its lock file, else the stored winner, else its default") {
    const Repository repository;
    const std::string device = Repository::words({})[2];
    repository.write("job.yaml", Repository::job("default: {WASTE: 10}"));
    Json job = repository.check(1)["jobs"][0];
    CHECK(job["now"]["origin"] == "default");
    CHECK(job["outcome"] == "slower");

    repository.commit();
    CHECK(repository.json(
              {"tune", "job.yaml", "--device", device, "--job-parameters-only"})["best"]["config"]["WASTE"] == 1);
    job = repository.check(0)["jobs"][0];
    CHECK(job["now"]["origin"] == "store");
    CHECK(job["baseline"]["config"]["WASTE"] == 1);

    REQUIRE(repository.run({"best", "job.yaml", "--lock"}).status == 0);
    const std::vector<std::string> elsewhere = {"job.yaml", "--against", "HEAD", "--db", "empty.db"};
    job = repository.check(0, elsewhere)["jobs"][0];
    CHECK(job["now"]["origin"] == "lock");
    CHECK(job["baseline"]["origin"] == "default");
    CHECK(job["outcome"] == "faster");
    CHECK(!fs::exists(repository.path("empty.db")));

    repository.commit();
    fs::remove(repository.path("job.lock"));
    job = repository.check(1, elsewhere)["jobs"][0];
    CHECK(job["baseline"]["origin"] == "lock");
    CHECK(job["outcome"] == "slower");
}

TEST_CASE("a job with streams is verified and timed through them") {
    const Repository repository;
    const auto job_with = [](int streams, int per_block) {
        return Repository::job("streams: [2]\ndefault: {STREAMS: " + std::to_string(streams) + "}",
                               ", per_block: " + std::to_string(per_block));
    };
    repository.write("job.yaml", job_with(1, 32));
    CHECK(repository.check(0)["jobs"][0]["identical"] == true);
    repository.commit();
    repository.write("job.yaml", job_with(2, 32));
    const Json answer =
        repository.json({"check", "job.yaml", "--against", "HEAD", "--device", test_device(), "--threshold", "10000%"});
    CHECK(answer["jobs"][0]["rounds"] >= 13);

    repository.write("job.yaml", job_with(2, 16));
    CHECK(repository.check(1)["jobs"][0]["outcome"] == "wrong");
}

TEST_CASE("every case is checked, and both sides run at one size") {
    const Repository repository;
    repository.write("job.yaml", Repository::job("constants: {N: 32}"));
    repository.write("settle.cuh", Repository::header(8000));
    Json answer = repository.check(1);
    CHECK(answer["jobs"][0]["outcome"] == "slower");
    CHECK_CONTAINS(answer["jobs"][0]["notes"][0], "N=32");

    repository.write("job.yaml", Repository::job("cases: [{N: 64}, {N: 128}, {N: 256}]"));
    repository.commit();
    repository.write("job.yaml", Repository::job("cases: [{N: 64}, {N: 256}, {N: 512}]"));
    repository.write("settle.cuh", Repository::header(8000, "(gridDim.x == 8 ? 3 : 2)"));
    answer = repository.check(1);
    CHECK(answer["jobs"][0]["outcome"] == "same");
    CHECK(answer["jobs"][1]["case"] == "N=256");
    CHECK(answer["jobs"][1]["outcome"] == "wrong");
    CHECK(answer["jobs"][2]["outcome"] == "new");
    CHECK(answer["vanished"][0]["case"] == "N=128");
}

} // namespace
} // namespace gputune
