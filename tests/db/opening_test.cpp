#include "db/schema.hpp"
#include "profiler/base/error.hpp"
#include "tests/db/read_only.hpp"
#include "tests/db/samples.hpp"
#include "tests/support/sandbox.hpp"

#include <doctest/doctest.h>

#include "tuner/engine/select/rule.hpp"
#include <set>

namespace gputune {
namespace {

std::map<std::string, std::string> contents_of(const fs::path& folder) {
    std::map<std::string, std::string> files;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
        // The shared index holds no data, and every reader rebuilds it.
        files[entry.path().filename()] = entry.path().string().ends_with("-shm") ? "" : read_file(entry.path());
    }
    return files;
}

void check_refused_untouched(const fs::path& file, const char* words) {
    const auto before = contents_of(file.parent_path());
    CHECK_THROWS_WITH_AS(Store::open_to_write(file), doctest::Contains(words), SystemError);
    CHECK_THROWS_WITH_AS(Store::open_to_read(file), doctest::Contains(file.c_str()), SystemError);
    CHECK((contents_of(file.parent_path()) == before));
}

TEST_CASE("reading never creates a store") {
    const Sandbox box;
    CHECK_FALSE(Store::open_to_read(box.path("absent.db")));
    CHECK_FALSE(Store::open_to_read(box.path("no/such/folder.db")));
    CHECK(fs::is_empty(box.path()));
    CHECK_THROWS_WITH(Store::open_to_write(box.path("no/such/folder.db")), doctest::Contains("there is no folder"));
}

TEST_CASE("an empty file, as mktemp makes, becomes a store") {
    const Sandbox box;
    const std::string file = box.write("empty.db", "");
    CHECK_FALSE(Store::open_to_read(file));
    samples::tune(Store::open_to_write(file), samples::context(), samples::block(64));
    CHECK(latest_winner(*Store::open_to_read(file), samples::context()));
    CHECK(contents_of(box.path()).size() == 1);
}

TEST_CASE("any name is the name of a file") {
    const Sandbox box;
    for (const char* name : {"Zoë's 核 store.db", ":memory:", "a?mode=memory#b", "100%41.db", "file:x.db"}) {
        samples::tune(Store::open_to_write(box.path(name)), samples::context(), samples::block(64));
        CHECK(fs::file_size(box.path(name)) > 0);
        CHECK(latest_winner(*Store::open_to_read(box.path(name)), samples::context()));
    }
}

TEST_CASE("junk is refused and left alone") {
    for (const std::string& junk :
         {std::string("\n"), std::string("my notes"), std::string(9000, 'x'), std::string(4096, '\0')}) {
        const Sandbox box;
        check_refused_untouched(box.write("junk.db", junk), "not a gputune store");
    }
    const Sandbox box;
    CHECK_THROWS_WITH(Store::open_to_write(box.path()), doctest::Contains("not a gputune store"));
}

TEST_CASE("a store that was cut short is called damaged") {
    const Sandbox box;
    Store::open_to_write(box.path("cut.db"));
    fs::resize_file(box.path("cut.db"), 5000);
    check_refused_untouched(box.path("cut.db"), "damaged");
}

TEST_CASE("another program's database is refused and left alone") {
    const Sandbox box;
    {
        Connection theirs(box.path("theirs.db"), Access::create);
        SUBCASE("with a rollback journal") {}
        SUBCASE("with a write-ahead log") {
            theirs.use_write_ahead_log();
        }
        SUBCASE("with a log that it left behind") {
            theirs.use_write_ahead_log();
            theirs.leave_log_alone();
        }
        theirs.script("CREATE TABLE trials (name); INSERT INTO trials VALUES ('theirs'); PRAGMA user_version = 1");
    }
    check_refused_untouched(box.path("theirs.db"), "another program's");
}

TEST_CASE("a later version's store is refused and left alone") {
    const Sandbox box;
    Store::open_to_write(box.path("later.db")).connection().script("PRAGMA user_version = 999");
    check_refused_untouched(box.path("later.db"), "newer gputune");
}

TEST_CASE("a read-only store can be read, and gains no files") {
    const Sandbox box;
    samples::tune(Store::open_to_write(box.path("kept.db")), samples::context(), samples::block(64));
    const auto before = contents_of(box.path());
    for (const int folder_mode : {0555, 0777}) {
        const ReadOnly guard(box.path(), fs::perms(folder_mode));
        CHECK(latest_winner(*Store::open_to_read(box.path("kept.db")), samples::context())->config ==
              samples::block(64));
        CHECK_THROWS_WITH_AS(Store::open_to_write(box.path("kept.db")), doctest::Contains("read-only"), SystemError);
        CHECK((contents_of(box.path()) == before));
    }
    const ReadOnly guard(box.path());
    CHECK_THROWS_WITH_AS(Store::open_to_write(box.path("new.db")), doctest::Contains("read-only"), SystemError);
}

TEST_CASE("a reader without the right to write sees what a killed writer left in the log") {
    const Sandbox box;
    {
        const Store store = Store::open_to_write(box.path("kept.db"));
        samples::tune(store, samples::context(), samples::block(64));
        store.connection().leave_log_alone();
    }
    const ReadOnly guard(box.path());
    CHECK(latest_winner(*Store::open_to_read(box.path("kept.db")), samples::context()));
}

TEST_CASE("migrations") {
    const Sandbox box;
    const fs::path file = box.path("old.db");
    samples::tune(Store::open_to_write(file), samples::context(), samples::block(64));
    const std::string before = read_file(file);
    std::vector<std::string_view> later(released_migrations().begin(), released_migrations().end());
    later.emplace_back("ALTER TABLE trials ADD joules; UPDATE trials SET joules = 7");

    SUBCASE("a reader upgrades a copy") {
        CHECK(connect_to_read(file, later)->integer("SELECT joules FROM trials") == 7);
        CHECK((read_file(file) == before));
    }
    SUBCASE("a writer upgrades the file, once") {
        connect_to_write(file, later);
        CHECK(connect_to_write(file, later)->integer("SELECT joules FROM trials") == 7);
        CHECK_THROWS_WITH(Store::open_to_read(file), doctest::Contains("newer gputune"));
    }
    SUBCASE("one that fails changes nothing") {
        later.emplace_back("DROP TABLE winners; SELECT no_such_column FROM trials");
        CHECK_THROWS_AS(connect_to_write(file, later), SystemError);
        CHECK((read_file(file) == before));
    }
}

} // namespace
} // namespace gputune
