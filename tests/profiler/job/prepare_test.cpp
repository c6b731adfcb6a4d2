#include "profiler/job/data/prepare_run.hpp"
#include "tests/profiler/job/job_folder.hpp"

#include <csignal>
#include <set>
#include <thread>

namespace gputune {
namespace {

const std::string prepared_job = with_arguments({"{name: x, type: uint8, size: N, fill: {file: x.bin}}"}) +
                                 "constants: {N: 4, WORD: \"'a; b'\"}\nprepare: sh 'make data.sh'\n";

/// Each run leaves its arguments in `runs`. The folder's name keeps one test from finding another's files cached.
void write_script(const JobFolder& folder, const std::string& body) {
    folder.write("make data.sh",
                 fmt::format("# {}\nprintf '[%s]' \"$@\" >> \"${{0%/*}}/runs\"\n{}\n", folder.path().string(), body));
}

TEST_CASE("prepare runs once for each set of constants, and again when its script changes") {
    const JobFolder folder;
    write_script(folder, "head -c ${1#N=} /dev/zero > x.bin");
    const Resolver resolver = folder.resolver(prepared_job);
    const Hash before = resolver.fingerprint({});
    CHECK(resolver.resolve_without_data({}).buffers.front().count == 4);
    CHECK(resolver.files().size() == 3);
    CHECK_FALSE(fs::exists(folder.path("runs")));

    CHECK(resolver.resolve({}).buffers.front().initial.size() == 4);
    CHECK(folder.resolver(prepared_job, {"N=6"}).resolve({}).buffers.front().initial.size() == 6);
    CHECK(folder.variant(prepared_job).buffers.front().initial.size() == 4);
    CHECK(read_file(folder.path("runs")) == "[N=4][WORD=a; b][N=6][WORD=a; b]");
    CHECK(folder.fingerprint(prepared_job) == before);

    write_script(folder, "printf abcd > x.bin");
    CHECK(folder.fingerprint(prepared_job) != before);
    CHECK(initial_of(folder.variant(prepared_job).buffers.front()).front() == 'a');
}

TEST_CASE("the files that prepare reads count by their contents") {
    const JobFolder folder;
    write_script(folder, "cat \"${1#MATRIX=}\" \"more.txt\" > x.bin");
    const std::string job =
        with_arguments({"{name: x, type: uint8, fill: {file: x.bin}}"}) +
        "constants: {MATRIX: data/m.mtx}\nprepare: {command: [sh, make data.sh], inputs: more.txt}\n";
    const auto size_with = [&](const std::string& matrix, const std::string& more) {
        folder.write("data/m.mtx", matrix);
        folder.write("more.txt", more);
        return folder.variant(job).buffers.front().count;
    };
    CHECK(size_with("a", "b") == 2);
    CHECK(size_with("aa", "b") == 3);
    CHECK(size_with("aa", "bb") == 4);
}

TEST_CASE("a Python script's own modules count too") {
    const JobFolder folder;
    const std::string job = replaced(prepared_job, "sh 'make data.sh'", "python3 make.py");
    folder.write("make.py", "import sys, shapes\n");
    folder.write("shapes.py", "from lib.sizes import n\n");
    folder.write("lib/sizes.py", "n = 1\n");
    const Hash before = folder.fingerprint(job);
    folder.write("lib/sizes.py", "n = 2\n");
    CHECK(folder.fingerprint(job) != before);
}

TEST_CASE("a prepare that goes wrong is reported with its output and the file's name") {
    const JobFolder folder;
    const auto error = [&](const std::string& body) {
        write_script(folder, "echo working; echo trouble >&2; " + body);
        const std::string message = folder.error(prepared_job);
        CHECK_CONTAINS(message, "working\ntrouble");
        return message;
    };
    CHECK_CONTAINS(error("printf abcd > x.bin; exit 3"), "'sh make data.sh N=4 WORD=a; b' failed with exit code 3");
    CHECK_CONTAINS(folder.error(prepared_job), "exit code 3");
    CHECK_CONTAINS(error("printf abc > x.bin"), "x.bin, which 'prepare' wrote, has 3 bytes");
    CHECK_CONTAINS(error("true"), "did not write x.bin");
    write_script(folder, "printf abcd > \"${0%/*}/x.bin\"");
    CHECK_CONTAINS(folder.error(prepared_job), "wrote x.bin beside the job");
    CHECK_CONTAINS(folder.error(replaced(prepared_job, "sh 'make", "no-such-program 'make")),
                   "no-such-program: not found");
    CHECK_CONTAINS(folder.error(replaced(prepared_job, "data.sh'", "data.sh' > x.bin")), "without a shell");
}

TEST_CASE("a prepare that failed is not run again for the next configuration") {
    for (const char* body : {"exit 3", "true"}) {
        const JobFolder folder;
        write_script(folder, body);
        const Resolver resolver = folder.resolver(prepared_job);
        CHECK_THROWS_AS((void)resolver.resolve({}), InputError);
        CHECK_THROWS_AS((void)resolver.resolve({}), InputError);
        CHECK(read_file(folder.path("runs")) == "[N=4][WORD=a; b]");
    }
}

TEST_CASE("a prepare that runs out of time is ended, and more time makes nothing stale") {
    const JobFolder folder;
    write_script(folder, "sleep 600");
    const std::string job = replaced(prepared_job, "sh 'make data.sh'", "{command: sh 'make data.sh', timeout: 50ms}");
    CHECK_CONTAINS(folder.error(job), "job.yaml:8: 'sh make data.sh' did not end within 50.0 ms");
    CHECK(folder.fingerprint(job) == folder.fingerprint(prepared_job));
    CHECK_CONTAINS(folder.error(replaced(job, "50ms", "soon")), "job.yaml:8: 'timeout' takes a time");
}

TEST_CASE("prepared files that were used longest ago are dropped, unless a command is using them") {
    const JobFolder folder;
    int age = 0;
    for (const std::string name : {"new", "fits", "spare", "held", "old"}) {
        folder.write("prepared/" + name + "/deep/x.bin", "1234");
        fs::last_write_time(folder.path("prepared/" + name),
                            fs::file_time_type::clock::now() - std::chrono::hours(++age));
    }
    const auto left_after = [&](std::uintmax_t most_bytes) {
        prune_prepared(folder.path("prepared"), most_bytes);
        std::set<std::string> names;
        for (const fs::directory_entry& entry : fs::directory_iterator(folder.path("prepared"))) {
            names.insert(entry.path().filename());
        }
        return names;
    };
    {
        const Descriptor held = hold_prepared(folder.path("prepared/held"));
        hold_prepared(folder.path("prepared/old"));
        fs::last_write_time(folder.path("prepared/held"), fs::file_time_type::clock::now() - std::chrono::hours(9));
        CHECK(left_after(12) == std::set<std::string>{"old", "new", "fits", "held"});
    }
    CHECK(left_after(1) == std::set<std::string>{"old"});
}

bool comes_true(const std::function<bool()>& condition) {
    for (int tries = 0; tries < 3000 && !condition(); ++tries) {
        std::this_thread::sleep_for(std::chrono::milliseconds(10));
    }
    return condition();
}

TEST_CASE("a signal to gputune alone ends prepare and its children, and no folder stays for good" *
          doctest::skip(!fs::exists(install_prefix() / "libexec/gputune/gputune-worker-cpu"))) {
    const JobFolder folder;
    const std::string job = replaced(prepared_job, "block: [64]", "parameters: {B: [32, 64, 96]}\nblock: [B]");
    folder.write("job.yaml", job);
    folder.write("k.cu", "__global__ void scale(unsigned char* x) { x[0] = 1; }\n");
    Command command = folder.command({"tune", "job.yaml", "--device", "cpu"});
    command.environment["GPUTUNE_CACHE"] = folder.path("cache");
    const auto drafts = [&] { return std::distance(fs::directory_iterator(folder.path("cache/prepared")), {}); };
    for (const int signal : {SIGKILL, SIGINT, SIGTERM}) {
        fs::remove(folder.path("child"));
        fs::remove(folder.path("runs"));
        write_script(folder, R"(sleep 60 & echo $! > id; echo halfway; mv id "${0%/*}/child"; wait)");
        const Descriptor said = memory_file();
        command.descriptors = {{1, said.get()}, {2, said.get()}};
        Process tune(command);
        REQUIRE_MESSAGE(comes_true([&] { return fs::exists(folder.path("child")); }), read_all(said));
        CHECK(drafts() == 1);
        if (signal == SIGTERM) {
            CHECK(comes_true([&] { return read_all(said).find(" s: halfway") != std::string::npos; }));
        }
        tune.send_signal(signal);
        // Unlike its entry in /proc, this link goes as soon as the process dies.
        const fs::path child = fmt::format("/proc/{}/exe", std::stoi(read_file(folder.path("child"))));
        CHECK(comes_true([&] {
            std::error_code gone;
            return !fs::exists(child, gone);
        }));
        const int status = tune.wait();
        CHECK_MESSAGE(status == (signal == SIGKILL ? 137 : 130), read_all(said));
        CHECK(read_file(folder.path("runs")) == "[N=4][WORD=a; b]");
        CHECK(drafts() == (signal == SIGKILL ? 1 : 0));
    }
}

} // namespace
} // namespace gputune
