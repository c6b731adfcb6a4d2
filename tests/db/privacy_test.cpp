#include "db/baselines.hpp"
#include "tests/support/sandbox.hpp"

#include <doctest/doctest.h>

namespace gputune {
namespace {

TEST_CASE("a store becomes private, with its log, once it holds sources") {
    const Sandbox sandbox;
    const fs::path file = sandbox.path("store.db");
    const auto others_may_read = [&](const std::string& suffix) {
        const fs::perms rights = fs::status(file.string() + suffix).permissions();
        return (rights & (fs::perms::group_all | fs::perms::others_all)) != fs::perms::none;
    };
    const auto share = [&] { fs::permissions(file, fs::perms::group_read, fs::perm_options::add); };
    Store::open_to_write(file);
    share();
    {
        const Store store = Store::open_to_write(file);
        CHECK(others_may_read(""));
        save_baseline(store, {.name = "v1", .files = {{"k.cu", "secret"}}});
        for (const char* suffix : {"", "-wal", "-shm"}) {
            CHECK_FALSE(others_may_read(suffix));
        }
    }
    share();
    Store::open_to_write(file);
    CHECK_FALSE(others_may_read(""));
}

} // namespace
} // namespace gputune
