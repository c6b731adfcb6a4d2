#include "profiler/base/blob.hpp"
#include "profiler/base/error.hpp"
#include "profiler/base/files.hpp"
#include "profiler/base/hash.hpp"
#include "profiler/base/machine.hpp"
#include "profiler/base/scalar.hpp"
#include "profiler/base/statistics.hpp"
#include "profiler/base/text.hpp"
#include "tests/support/sandbox.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <csignal>
#include <thread>

using namespace gputune;

TEST_CASE("a command gets its arguments as they are, with no shell") {
    const Finished finished = run_command({.arguments = {"printf", "%s|", "a b", "$HOME", "; true"}});
    CHECK(finished.status == 0);
    CHECK(finished.out == "a b|$HOME|; true|");
    CHECK(run_command({.arguments = {"sh", "-c", "kill -9 $$"}}).status == 137);
    CHECK_THROWS_AS(run_command({.arguments = {"no-such-program-anywhere"}}), InputError);
}

TEST_CASE("a child's failure is seen even if our own parent ignored its children") {
    std::signal(SIGCHLD, SIG_IGN);
    reset_inherited_state();
    CHECK(run_command({.arguments = {"sh", "-c", "exit 5"}}).status == 5);
}

TEST_CASE("writing through a link keeps the link") {
    const Sandbox sandbox;
    fs::create_symlink(sandbox.write("real", "old"), sandbox.path("link"));
    static_cast<void>(DraftFile(sandbox.path("link")));
    CHECK(read_file(sandbox.path("real")) == "old");
    write_file(sandbox.path("link"), "longer than the next");
    write_file(sandbox.path("link"), "new");
    CHECK(fs::is_symlink(sandbox.path("link")));
    CHECK(read_file(sandbox.path("real")) == "new");
    CHECK_THROWS_AS(read_file(sandbox.path()), InputError);
}

TEST_CASE("a file that is not finished leaves the old one, and one that is keeps its permissions") {
    const Sandbox sandbox;
    const fs::path file = sandbox.write("folder/private", "old");
    const fs::perms unusual = fs::perms::owner_read | fs::perms::owner_write | fs::perms::group_write;
    fs::permissions(file, unusual);
    DraftFile(file).append("half of the n");
    CHECK(read_file(file) == "old");
    write_file(file, "new");
    CHECK(read_file(file) == "new");
    CHECK(fs::status(file).permissions() == unusual);
    CHECK(std::distance(fs::directory_iterator(file.parent_path()), {}) == 1);
    fs::create_hard_link(file, sandbox.path("twin"));
    write_file(file, "newer");
    CHECK(read_file(sandbox.path("twin")) == "newer");
    CHECK_THROWS_WITH_AS(write_file("/dev/full", "x"), "cannot write /dev/full: No space left on device", SystemError);
}

TEST_CASE("pieces cover a range once, and the first that fails is the one reported") {
    for (const std::size_t count : {0, 1, 7, 8, 9, 1000}) {
        std::vector<int> visits(count);
        for_each_piece(count, 8, [&](std::size_t begin, std::size_t end) {
            std::for_each(visits.data() + begin, visits.data() + end, [](int& seen) { ++seen; });
        });
        CHECK(visits == std::vector<int>(count, 1));
    }
    const auto fail_from_40 = [](std::size_t begin, std::size_t) {
        if (begin >= 40) {
            std::this_thread::sleep_for(std::chrono::milliseconds(begin == 40 ? 20 : 0));
            throw InputError("at {}", begin);
        }
    };
    CHECK_THROWS_WITH(for_each_piece(1000, 8, fail_from_40), "at 40");
}

TEST_CASE("a blob of any size starts as zeros, and every mapping shows the same bytes") {
    for (const std::size_t size : {1UL, 4096UL, 2UL << 20U, (21UL << 20U) + 5}) {
        const Blob blob("id", size);
        const std::vector<std::byte> zeros(size);
        CHECK(std::memcmp(blob.bytes().data(), zeros.data(), size) == 0);
        const std::shared_ptr<std::byte> view = blob.map_read_only();
        blob.bytes().back() = std::byte{7};
        CHECK(view.get()[size - 1] == std::byte{7});
    }
}

TEST_CASE("the memory that there is room for is the least that the machine and each enclosing group allow") {
    const Sandbox root;
    root.write("proc/meminfo", "MemTotal:  1000 kB\nMemFree: 10 kB\nMemAvailable:  800 kB\n");
    CHECK(memory_room(root.path()).total == 1024000);
    CHECK(memory_room(root.path()).available == 819200);

    root.write("proc/self/cgroup", "0::/\n");
    root.write("sys/fs/cgroup/memory.max", "900000\n");
    CHECK(memory_room(root.path()).total == 900000);

    root.write("proc/self/cgroup", "1:name=systemd:/other\n0::/job/step\n");
    root.write("sys/fs/cgroup/job/memory.max", "500000\n");
    root.write("sys/fs/cgroup/job/memory.stat", "anon 1000\nfile 400000\nshmem 2000\nanon_thp 500\n");
    root.write("sys/fs/cgroup/job/step/memory.max", "max\n");
    CHECK(memory_room(root.path()).total == 500000);
    CHECK(memory_room(root.path()).available == 497000);
}

TEST_CASE("a hash tells where parts end") {
    CHECK(Hasher().add("ab").add("c").finish() != Hasher().add("a").add("bc").finish());
}

TEST_CASE("halves decode at the ends of their range") {
    CHECK(float_from_half(0x3c00) == 1);
    CHECK(float_from_half(0xfbff) == -65504);
    CHECK(float_from_half(0x0001) == 0x1p-24F);
    CHECK(std::isinf(float_from_half(0x7c00)));
    CHECK(std::isnan(float_from_half(0xffff)));
}

TEST_CASE("figures and words for people") {
    CHECK(median({4, 1, 3, 2}) == 2.5);
    CHECK(format_time(0.01234) == "12.3 us");
    CHECK(format_bytes(49152) == "48.0 KiB");
    CHECK(to_string(Value(2.0)) == "2.0");
    CHECK(spelling_hint("blok", {"grid", "block"}) == "; did you mean 'block'?");
    CHECK(spelling_hint("arguments", {"grid", "block"}).empty());
}
