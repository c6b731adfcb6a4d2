// Stores on a file system that other machines may have open.

#include "tests/db/read_only.hpp"
#include "tests/db/samples.hpp"
#include "tests/support/sandbox.hpp"

#include "tuner/engine/select/rule.hpp"
#include <doctest/doctest.h>
#include <linux/magic.h>
#include <sys/syscall.h>
#include <sys/vfs.h>
#include <unistd.h>

/// In place of the C library's: a store is on the file system that it is named after.
extern "C" int statfs(const char* path, struct statfs* system) noexcept { // NOLINT(readability-inconsistent-*)
    const auto result = static_cast<int>(::syscall(SYS_statfs, path, system));
    const std::string_view name = path;
    if (name.ends_with(".nfs") || name.ends_with(".9p")) {
        system->f_type = name.ends_with(".nfs") ? NFS_SUPER_MAGIC : V9FS_MAGIC;
    }
    return result;
}

namespace gputune {
namespace {

TEST_CASE("a shared store has no write-ahead log") {
    const Sandbox box;
    for (const std::string name : {"store.nfs", "store.9p", "store.local"}) {
        const Store store = Store::open_to_write(box.path(name));
        samples::tune(store, samples::context(), samples::block(64));
        CHECK(fs::exists(box.path(name + "-wal")) == (name == "store.local"));
    }
}

TEST_CASE("a reader without the right to write follows a shared store's writer") {
    const Sandbox box;
    const Store writer = Store::open_to_write(box.path("store.nfs"));
    samples::tune(writer, samples::context(), samples::block(64));
    const auto reader = [&] {
        const ReadOnly guard(box.path());
        return Store::open_to_read(box.path("store.nfs"));
    }();
    CHECK_FALSE(latest_winner(*reader, samples::context(2000)));
    samples::tune(writer, samples::context(2000), samples::block(128));
    CHECK(latest_winner(*reader, samples::context(2000)));
}

TEST_CASE("a local store that was copied to a shared, read-only folder can be read") {
    const Sandbox box;
    samples::tune(Store::open_to_write(box.path("store.local")), samples::context(), samples::block(64));
    fs::rename(box.path("store.local"), box.path("store.nfs"));
    for (const int folder_mode : {0555, 0777}) {
        const ReadOnly guard(box.path(), fs::perms(folder_mode));
        CHECK(latest_winner(*Store::open_to_read(box.path("store.nfs")), samples::context()));
        CHECK_FALSE(fs::exists(box.path("store.nfs-wal")));
    }
}

} // namespace
} // namespace gputune
