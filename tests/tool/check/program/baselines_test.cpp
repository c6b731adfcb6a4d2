#include "tests/tool/check/program/repository.hpp"

namespace gputune {
namespace {

TEST_CASE("a missing baseline, a vanished job and nothing but new jobs all fail") {
    const Repository repository;
    CHECK_CONTAINS(repository.complaint(2, {"job.yaml", "--against", "nowhere"}), "there is no baseline 'nowhere'");
    CHECK_CONTAINS(repository.complaint(2, {"job.yaml", "--against=--all"}), "there is no baseline");
    CHECK_CONTAINS(repository.complaint(2, {"job.yaml"}), "--against");
    CHECK_CONTAINS(repository.complaint(2, {"never.yaml", "--against", "HEAD"}), "never.yaml");

    repository.write("Zoë's second.yaml", Repository::job());
    CHECK(repository.check(1, {"Zoë's second.yaml", "--against", "HEAD"})["jobs"][0]["outcome"] == "new");
    CHECK(repository.check(0, {"Zoë's second.yaml", "--against", "HEAD", "--allow-new"})["passed"] == true);
    CHECK(repository.check(0, {".", "--against", "HEAD"})["jobs"].size() == 2);

    repository.commit();
    fs::remove(repository.path("Zoë's second.yaml"));
    for (const char* named : {"Zoë's second.yaml", ".", "job.yaml"}) {
        CHECK(repository.check(1, {named, "--against", "HEAD"})["vanished"][0]["job"] == "Zoë's second");
    }
    CHECK(repository.check(0, {".", "--against", "HEAD", "--allow-removed"})["passed"] == true);

    repository.write("moved.yaml", Repository::job("name: Zoë's second"));
    const Json answer = repository.check(0, {".", "--against", "HEAD"});
    CHECK(answer["jobs"][1]["outcome"] == "same");
    CHECK(answer["vanished"].empty());
}

TEST_CASE("a folder that has moved or lost its last job can still be named") {
    const Repository repository;
    repository.write("old/inner.yaml", "source: ../" + Repository::job().substr(8));
    repository.commit();
    fs::rename(repository.path("old"), repository.path("new"));
    CHECK(repository.check(0, {"new", "old", "--against", "HEAD"})["jobs"][0]["outcome"] == "same");
    CHECK(repository.check(1, {"old/", "--against", "HEAD"})["vanished"][0]["job"] == "inner");
    fs::create_directory(repository.path("old"));
    CHECK(repository.check(0, {"job.yaml", "old", "--against", "HEAD", "--allow-removed"})["vanished"].size() == 1);
}

TEST_CASE("files that only mention a source and a kernel are no jobs") {
    const Repository repository;
    repository.write("meta.json", R"({"notes": "kernel : a; resource: b"})");
    repository.write("workload.yaml", "# source: a paper\n# slowest kernel: the first\ntasks: [{job: job.yaml}]\n");
    CHECK(repository.check(0, {".", "--against", "HEAD", "--junit", "/dev/null", "--markdown", "/dev/null"})["jobs"]
              .size() == 1);
}

TEST_CASE("slips on the command line are refused before they cost a file") {
    const Repository repository;
    CHECK_CONTAINS(repository.complaint(2, {"--against", "HEAD", "--junit", "job.yaml", "."}), "job.yaml is a job");
    CHECK(read_file(repository.path("job.yaml")) == Repository::job());
    CHECK_CONTAINS(repository.complaint(2, {".", "--against", "HEAD", "--junit", "a", "--markdown", "./a"}), "both");
    CHECK_CONTAINS(repository.complaint(2, {"", "--against", "HEAD"}), "empty");
    fs::create_symlink("loop", repository.path("loop"));
    CHECK_CONTAINS(repository.complaint(2, {"loop/job.yaml", "--against", "HEAD"}), "a loop of links");
}

TEST_CASE("a threshold that could be read two ways is refused") {
    const Repository repository;
    const auto refusal = [&](const std::string& threshold) {
        const Finished finished =
            repository.run({"check", "job.yaml", "--against", "HEAD", "--threshold=" + threshold});
        CHECK(finished.status == 2);
        return finished.err;
    };
    CHECK_CONTAINS(refusal("0.03"), "could mean 0.03% or 3%");
    for (const char* nonsense : {"0%", "-3%", "nan", "3x"}) {
        CHECK_CONTAINS(refusal(nonsense), "a percentage above zero");
    }
}

TEST_CASE("a runner with no GPU passes only when it is told to use the CPU") {
    const Repository repository;
    const bool has_gpu = repository.json({"tune", "job.yaml", "--trials", "1"})["device"]["spec"] != "cpu";
    const Finished finished = repository.run({"check", "job.yaml", "--against", "HEAD"});
    CHECK(finished.status == (has_gpu ? 0 : 3));
    CHECK_CONTAINS(finished.err, has_gpu ? "cuda:0" : "--device cpu");
}

TEST_CASE("a saved baseline needs no git, and moves with its store") {
    const Repository repository;
    fs::remove_all(repository.path(".git"));
    repository.write("other.yaml", Repository::job());
    CHECK(repository.check(0, {"job.yaml", "other.yaml", "--save", "release"})["jobs"][0]["outcome"] == "new");
    CHECK_CONTAINS(repository.complaint(2, {"job.yaml", "--against", "relase"}), "did you mean 'release'");

    const Sandbox moved;
    fs::copy(repository.path(), moved.path(), fs::copy_options::recursive);
    moved.write("settle.cuh", Repository::header(10000));
    const auto words = Repository::words({"job.yaml", "--against", "release", "--save", "release"});
    // The first failure must not have replaced the baseline.
    CHECK(moved.json(words, 1)["jobs"][0]["outcome"] == "slower");
    CHECK(moved.json(words, 1)["jobs"][0]["outcome"] == "slower");

    fs::remove(repository.path("other.yaml"));
    CHECK(repository.check(1, {"job.yaml", "--against", "release"})["vanished"][0]["job"] == "other");
}

TEST_CASE("inputs that git does not track come from the working tree") {
    const Repository repository;
    std::string job = Repository::job();
    repository.write("job.yaml", job.replace(job.find("random"), 6, "{file: x.bin}"));
    repository.write("x.bin", std::string(1024, '\x3f'));
    repository.commit();
    const Json checked = repository.check(0)["jobs"][0];
    CHECK(checked["outcome"] == "same");
    CHECK_CONTAINS(checked["notes"][0], "x.bin");
}

TEST_CASE("the baseline sees its own links, submodules and headers") {
    const Repository repository;
    repository.write("library/settle.cuh", Repository::header(1000));
    repository.git({"-C", "library", "init", "--quiet"});
    repository.git({"-C", "library", "add", "."});
    repository.git({"-C", "library", "commit", "--quiet", "--message", "a version"});
    fs::remove(repository.path("settle.cuh"));
    fs::create_directory(repository.path("include"));
    fs::create_symlink("../library/settle.cuh", repository.path("include/settle.cuh"));
    repository.write("job.yaml", Repository::job("include: [include]"));
    repository.commit();

    repository.write("library/settle.cuh", Repository::header(1000, "3"));
    CHECK(repository.check(1)["jobs"][0]["outcome"] == "wrong");

    repository.write("library/settle.cuh", Repository::header(1000));
    repository.write("settle.cuh", Repository::header(1000, "3"));
    repository.git({"add", "settle.cuh"});
    CHECK(repository.check(1)["jobs"][0]["outcome"] == "wrong");
}

TEST_CASE("a link to a folder that has been retargeted is an edit, for git and for a saved baseline") {
    const Repository repository;
    const std::string kernel = read_file(repository.path("k.cu"));
    const auto replaced = [](std::string text, const std::string& from, const std::string& to) {
        return text.replace(text.find(from), from.size(), to);
    };
    for (const auto& [version, factor] : {std::pair<std::string, std::string>("v1/", "2"), {"v2/", "3"}}) {
        repository.write(version + "settle.cuh", Repository::header(1000, factor));
        repository.write(version + "k.cu", kernel);
        repository.write(version + "job.yaml", Repository::job());
        repository.write(version + "inner/.keep", "");
    }
    repository.write("v1/dropped.yaml", Repository::job());
    const auto point_at = [&](const std::string& version) {
        for (const auto& [link, target] : {std::pair("current", version), {"deep", version + "/inner"}}) {
            fs::remove(repository.path(link));
            fs::create_directory_symlink(target, repository.path(link));
        }
    };
    point_at("v1");
    fs::remove(repository.path("settle.cuh"));
    repository.write("job.yaml", Repository::job("include: [current]"));
    repository.write("source.yaml", replaced(Repository::job(), "k.cu", "current/k.cu"));
    repository.write("climb.cu", replaced(kernel, "settle.cuh", "deep/../settle.cuh"));
    repository.write("climb.yaml", replaced(Repository::job(), "k.cu", "climb.cu"));
    repository.commit();
    CHECK(repository.check(0, {"job.yaml", "source.yaml", "climb.yaml", "current", "--save", "saved"})["jobs"].size() ==
          5);

    SUBCASE("to another folder") {
        point_at("v2");
    }
    SUBCASE("and a copy has taken the link's place") {
        point_at("v2");
        fs::remove(repository.path("current"));
        fs::copy(repository.path("v2"), repository.path("current"));
    }
    for (const char* baseline : {"HEAD", "saved"}) {
        const Json answer =
            repository.check(1, {"job.yaml", "source.yaml", "climb.yaml", "current", "--against", baseline});
        REQUIRE(answer["jobs"].size() == 4);
        for (const Json& job : answer["jobs"]) {
            CHECK_MESSAGE(job["outcome"] == "wrong", baseline, job.dump());
        }
        REQUIRE(answer["vanished"].size() == 1);
        CHECK(answer["vanished"][0]["job"] == "dropped");
    }
}

TEST_CASE("no job in a folder is passed over for how it is spelt, or for being broken") {
    const Repository repository;
    std::string wide = "\xff\xfe";
    for (const char letter : Repository::job()) {
        wide += {letter, '\0'};
    }
    repository.write("wide.yaml", wide);
    repository.write("quoted.yaml", "'source' " + Repository::job().substr(6));
    repository.write("workload.yaml", "tasks: [{job: job.yaml}]\n");
    repository.commit();
    CHECK(repository.check(0, {".", "--against", "HEAD"})["jobs"].size() == 3);
    repository.write("job.yaml", "sorce" + Repository::job().substr(6));
    CHECK_CONTAINS(repository.complaint(2, {".", "--against", "HEAD"}), "job.yaml:1");
}

TEST_CASE("jobs inside and outside a submodule are compared with one commit, whichever is named first") {
    const Repository repository;
    for (const std::string file : {"k.cu", "settle.cuh", "job.yaml"}) {
        repository.write("library/" + file, read_file(repository.path(file)));
    }
    repository.git({"-C", "library", "init", "--quiet"});
    repository.git({"-C", "library", "add", "."});
    repository.git({"-C", "library", "commit", "--quiet", "--message", "a version"});
    repository.commit();
    repository.write("settle.cuh", Repository::header(1000, "3"));
    const Json jobs = repository.check(1, {"library", "job.yaml", "--against", "HEAD"})["jobs"];
    CHECK(jobs[0]["outcome"] == "same");
    CHECK(jobs[1]["outcome"] == "wrong");
}

} // namespace
} // namespace gputune
