// No output of any command takes the place of a file of the user's.

#include "tests/support/sandbox.hpp"

#include <doctest/doctest.h>
#include <fmt/format.h>

namespace gputune {
namespace {

using Words = std::vector<std::string>;

/// A tuned and locked job, most of whose files have endings that say nothing.
class TunedProject : public Sandbox {
public:
    TunedProject() {
        write("twice.kernel", R"(#include "factor.def"
#if __has_include("tuned.hpp")
#include "tuned.hpp"
#endif
__global__ void twice(const char* x, char* y) { y[threadIdx.x] = FACTOR * x[threadIdx.x]; })");
        write("factor.def", "#define FACTOR 2\n");
        write("x.values", std::string(32, '\1'));
        write("table.text", "read by prepare");
        write("twice.job", job("x.values"));
        write("tasks.list", "tasks: [{job: twice.job}]\n");
        succeed({"tune", "twice.job", "--job-parameters-only", "--no-verdict"});
        succeed({"best", "twice.job", "--lock"});
    }

    static std::string job(const std::string& data) {
        return fmt::format(R"(source: twice.kernel
kernel: twice
block: [32]
grid: [1]
prepare: {{command: "true", inputs: [table.text]}}
arguments: [{{name: x, type: int8, size: 32, fill: {{file: {}}}}}, {{name: y, type: int8, size: 32, expect: 2}}]
)",
                           data);
    }

    [[nodiscard]] Finished on_cpu(Words words) const {
        if (words.front() != "report" && words.front() != "init") {
            words.insert(words.begin() + 1, {"--device", "cpu"});
        }
        return run(words);
    }

    void succeed(const Words& words) const {
        const Finished finished = on_cpu(words);
        REQUIRE_MESSAGE(finished.status == 0, finished.err);
    }

    /// The command is completed with `output`, which leads to `file`.
    void check_kept(const std::string& file, Words words, const std::string& output) const {
        const std::string before = read_file(path(file));
        words.push_back(output);
        const Finished finished = on_cpu(words);
        INFO(fmt::to_string(fmt::join(words, " ")), ": ", finished.err);
        CHECK(finished.status == 2);
        CHECK_CONTAINS(finished.err, "would write over");
        CHECK((read_file(path(file)) == before));
    }
};

const std::vector<Words> job_outputs = {{"profile", "twice.job", "-o"},
                                        {"run", "twice.job", "--trace"},
                                        {"schedule", "tasks.list", "--trace"},
                                        {"best", "twice.job", "--format", "header", "-o"},
                                        {"best", "twice.job", "-o", "answer.json", "--depfile"},
                                        {"check", "twice.job", "--save", "v1", "--junit"},
                                        {"check", "twice.job", "--save", "v1", "--markdown"}};

TEST_CASE_FIXTURE(TunedProject, "a file that the job reads is kept, whatever it is called and however it is reached") {
    fs::create_directory(path("other"));
    for (const std::string file : {"twice.job", "twice.kernel", "factor.def", "x.values", "table.text", "twice.lock"}) {
        for (const Words& words : job_outputs) {
            check_kept(file, words, "other/../" + file);
        }
        fs::create_symlink(file, path("symbolic"));
        fs::create_hard_link(path(file), path("hard"));
        check_kept(file, job_outputs.front(), "symbolic");
        check_kept(file, job_outputs.front(), "hard");
        fs::remove(path("symbolic"));
        fs::remove(path("hard"));
    }
    check_kept("tasks.list", {"schedule", "tasks.list", "--trace"}, "tasks.list");
    write("twice.yaml", job("x.values"));
    check_kept("x.values", {"report", "twice.yaml", "-o"}, "x.values");
    for (const std::string word : {"x.values", "--input=x.values", "-ix.values", "a,x.values", "cat <x.values | wc"}) {
        check_kept("x.values", {"profile", "-o", "x.values", "--", "true"}, word);
    }
}

TEST_CASE_FIXTURE(TunedProject, "a job with a fault still has its other files kept") {
    for (const std::string fault : {"twice.kernel", "table.text"}) {
        fs::rename(path(fault), path("away"));
        write("twice.yaml", job("x.values"));
        check_kept("x.values", {"report", "twice.yaml", "-o"}, "x.values");
        fs::rename(path("away"), path(fault));
    }
    for (const std::string fault : {"constants: {N: 1 // 0}", "reference: {source: gone.cu, kernel: other}"}) {
        write("twice.yaml", job("x.values") + fault);
        for (const std::string file : {"x.values", "table.text", "twice.kernel", "factor.def"}) {
            check_kept(file, {"report", "twice.yaml", "-o"}, file);
        }
    }
}

TEST_CASE_FIXTURE(TunedProject, "JSON that gputune did not write is kept, however it starts") {
    for (const std::string& text :
         Words{"# a comment\n{\"source\": \"k.cu\"}", "// a comment\n{}", "[1, 2]", "42", job("x.values"), "tasks : []",
               R"({"schema_version": "1.0.0", "metadata": {"timeunit": "milliseconds"}, "results": []})"}) {
        write("user.json", text);
        check_kept("user.json", {"report", "-o"}, "user.json");
    }
}

TEST_CASE_FIXTURE(TunedProject, "a command that has loaded no job goes by the ending, under any link") {
    fs::create_directory(path("other"));
    for (const std::string file : {"broken.yaml", "A.YML", "t1.json", "k.cu", "k.hpp", "k.lock", "x.npy", "make.py"}) {
        write(file, "{ not even valid");
        check_kept(file, {"report", "-o"}, file);
        fs::create_symlink(file, path("symbolic"));
        check_kept(file, {"report", "-o"}, "symbolic");
        fs::remove(path("symbolic"));
        for (const std::string link : {"hard", "other/hard"}) {
            fs::create_hard_link(path(file), path(link));
            check_kept(file, {"report", "-o"}, link);
            fs::remove(path(link));
        }
    }
}

TEST_CASE_FIXTURE(TunedProject, "a store and its logs are kept, also before they exist") {
    fs::copy(path("gputune.db"), path("copy"));
    check_kept("copy", {"report", "-o"}, "copy");
    check_kept("copy", {"init", "twice.kernel", "--force", "-o"}, "copy");
    write("copy-wal", "the latest commits");
    check_kept("copy-wal", {"report", "-o"}, "copy-wal");
    fs::create_symlink("new.db", path("dangling"));
    for (const std::string output : {"new.db", "new.db-wal", "dangling"}) {
        CHECK_CONTAINS(on_cpu({"profile", "twice.job", "--db", "new.db", "-o", output}).err, "would write over");
    }
    CHECK_FALSE(fs::exists(path("new.db")));
    CHECK_CONTAINS(on_cpu({"best", "twice.job", "-o", "a", "--depfile", "./a"}).err, "both name");
}

TEST_CASE_FIXTURE(TunedProject, "run saves beside its data, but not over it") {
    fs::create_directory(path("data"));
    fs::create_symlink("../x.values", path("data/x.npy"));
    succeed({"run", "twice.job", "-o", "data"});
    succeed({"run", "twice.job", "-o", "data"});
    write("twice.job", job("data/y.npy").replace(job("data/y.npy").find("expect: 2"), 9, "expect: 4"));
    check_kept("data/y.npy", {"run", "twice.job", "-o"}, "data");
}

TEST_CASE_FIXTURE(TunedProject, "run may save under the name of a prepared file, which changes nothing for the job") {
    succeed({"run", "twice.job", "-o", "truth"});
    std::string text = job("x.values");
    text.replace(text.find("expect: 2"), 9, "expect: {file: y.npy}");
    write("twice.job", text.replace(text.find("true"), 4, "cp truth/y.npy ."));
    succeed({"tune", "twice.job", "--job-parameters-only", "--no-verdict"});
    succeed({"run", "twice.job", "-o", "."});
    succeed({"run", "twice.job", "-o", "."});
    succeed({"best", "twice.job"});

    // Its contents are not in the fingerprint, so it must not stand in for the prepared file.
    write("twice.job", text.replace(text.find("cp "), 2, "ls"));
    CHECK_CONTAINS(on_cpu({"run", "twice.job"}).err, "this job's own output");
    write("other.job", text);
    succeed({"run", "other.job"});
    check_kept("y.npy", {"run", "other.job", "-o"}, ".");
}

TEST_CASE_FIXTURE(TunedProject, "init --force replaces only a job, and best --lock only a lock") {
    write("work.yaml", read_file(path("tasks.list")));
    write("typo.yaml", "taks: [{job: twice.job}]\n");
    write("package.json", R"({"name": "app"})");
    write("notes.md", "A job looks like this: [\n" + job("x.values"));
    for (const std::string file : {"factor.def", "twice.lock", "work.yaml", "typo.yaml", "package.json", "notes.md"}) {
        check_kept(file, {"init", "twice.kernel", "--force", "-o"}, file);
    }
    write("old.yaml", job("x.values") + "broken: [");
    write("old.job", job("x.values"));
    write("blank.yaml", "\n");
    for (const std::string file : {"old.yaml", "old.job", "blank.yaml"}) {
        succeed({"init", "twice.kernel", "--force", "-o", file});
        CHECK_CONTAINS(read_file(path(file)), "job.schema.json");
    }

    succeed({"best", "twice.job", "--lock"});
    fs::remove(path("twice.lock"));
    fs::create_symlink("factor.def", path("twice.lock"));
    CHECK(on_cpu({"best", "twice.job", "--lock"}).status == 2);
    CHECK(read_file(path("factor.def")) == "#define FACTOR 2\n");
}

TEST_CASE_FIXTURE(TunedProject, "every output can be written again over its earlier version") {
    for (const Words& words : std::vector<Words>{{"report", "-o", "report.json"},
                                                 {"report", "--format", "t4", "-o", "t4.json"},
                                                 {"report", "-o", "report.html"},
                                                 {"profile", "twice.job", "-o", "text.json"},
                                                 {"profile", "twice.job", "--json", "-o", "profile.json"},
                                                 {"run", "twice.job", "--trace", "trace.json"},
                                                 {"best", "twice.job", "--format", "macros", "-o", "macros.h"},
                                                 {"best", "twice.job", "--format", "flags", "-o", "flags.inc"}}) {
        succeed(words);
        succeed(words);
    }
    write("flags.inc", "'-DTYPE=unsigned int' -DBLOCK=32\n");
    succeed({"best", "twice.job", "--format", "flags", "-o", "flags.inc"});
    fs::create_hard_link(path("report.html"), path("twin.html"));
    succeed({"report", "--format", "csv", "-o", "twin.html"});
    CHECK(read_file(path("report.html")) == on_cpu({"report", "--format", "csv"}).out);
}

TEST_CASE_FIXTURE(TunedProject, "a generated header that the source includes is replaced only by another") {
    write("tuned.hpp", "");
    const Words best = {"best", "twice.job", "--nearest", "--format", "header", "-o", "tuned.hpp", "--depfile", "d"};
    succeed(best);
    succeed(best);
    CHECK_CONTAINS(read_file(path("tuned.hpp")), "namespace tuned::twice");
    const std::string rule = read_file(path("d"));
    CHECK(rule.find("tuned.hpp") == rule.rfind("tuned.hpp"));
    check_kept("tuned.hpp", {"best", "twice.job", "--nearest", "-o"}, "tuned.hpp");
    check_kept("tuned.hpp", {"report", "-o"}, "tuned.hpp");
}

} // namespace
} // namespace gputune
