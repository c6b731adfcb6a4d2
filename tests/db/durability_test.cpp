#include "profiler/base/error.hpp"
#include "tests/db/samples.hpp"
#include "tests/support/sandbox.hpp"

#include <doctest/doctest.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <random>

namespace gputune {
namespace {

/// A process that runs `work`, and exits with 0, or with 1 after printing what it threw.
pid_t in_child(const std::function<void()>& work) {
    const pid_t child = ::fork();
    if (child != 0) {
        REQUIRE(child > 0);
        return child;
    }
    try {
        work();
    } catch (const std::exception& error) {
        fmt::print(stderr, "{}\n", error.what());
        ::_exit(1);
    }
    ::_exit(0);
}

int status_of(pid_t child) {
    int status = -1;
    ::waitpid(child, &status, 0);
    return status;
}

/// Lasts as long as the test program, and is shared with its children.
std::atomic<std::int64_t>& shared_counter() {
    return *new (::mmap(nullptr, 8, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0))
        std::atomic<std::int64_t>;
}

bool is_intact(const Store& store) {
    return store.connection().integer("SELECT integrity_check = 'ok' FROM pragma_integrity_check") == 1;
}

TEST_CASE("200 kills at random moments lose no trial that was committed") {
    const Sandbox box;
    std::mt19937 random(11);
    std::atomic<std::int64_t>& committed = shared_counter();
    for (int kill = 0; kill < 200; ++kill) {
        // A new file every tenth time, so that some kills fall while the store is being created.
        const fs::path file = box.path(fmt::format("{}.db", kill / 10));
        committed = kill % 10 == 0 ? 0 : committed.load();
        const std::int64_t before = committed;
        const pid_t child = in_child([&] {
            Run run(Store::open_to_write(file), samples::context(), samples::spec());
            for (;; ++committed) {
                run.add(samples::timed(samples::block(committed), 1), 0);
            }
        });
        const auto trials = kill % 10 == 0 ? 0 : random() % 20;
        while (committed < before + static_cast<std::int64_t>(trials)) {
            REQUIRE(::waitpid(child, nullptr, WNOHANG) == 0);
            ::usleep(100);
        }
        ::usleep(random() % 2500);
        ::kill(child, SIGKILL);
        REQUIRE(WIFSIGNALED(status_of(child)));

        const std::optional<Store> store = Store::open_to_read(file);
        const auto kept = store ? store->connection().integer("SELECT count(DISTINCT config) FROM trials") : 0;
        REQUIRE(kept >= committed.load());
        REQUIRE((!store || is_intact(*store)));
    }
}

TEST_CASE("16 processes create and write one store at once") {
    constexpr int writers = 16;
    constexpr int trials = 25;
    for (int round = 0; round < 3; ++round) {
        const Sandbox box;
        std::atomic<std::int64_t>& ready = shared_counter();
        std::vector<pid_t> children(writers);
        for (int writer = 0; writer < writers; ++writer) {
            children[writer] = in_child([&] {
                for (++ready; ready < writers;) {
                    ::usleep(50);
                }
                Store::open_to_read(box.path("one.db"));
                Run run(Store::open_to_write(box.path("one.db")), samples::context(), samples::spec());
                for (int trial = 0; trial < trials; ++trial) {
                    run.add(samples::timed(samples::block(writer * trials + trial), 1), 0);
                }
                run.finish("trials", samples::winner(samples::block(writer), 1));
            });
        }
        for (const pid_t child : children) {
            CHECK(status_of(child) == 0);
        }
        const Store store = Store::open_to_read(box.path("one.db")).value();
        CHECK(reusable_trials(store, samples::context()).size() == writers * trials);
        CHECK(samples::rows_in(store, "winners") == writers);
        CHECK(samples::rows_in(store, "contexts") == 1);
        CHECK(is_intact(store));
    }
}

TEST_CASE("a disk that fills is an error, and costs no earlier trial") {
    const Sandbox box;
    std::atomic<std::int64_t>& committed = shared_counter();
    const pid_t child = in_child([&] {
        Run run(Store::open_to_write(box.path("full.db")), samples::context(), samples::spec());
        const rlimit room{400'000, 400'000};
        std::signal(SIGXFSZ, SIG_IGN);
        ::setrlimit(RLIMIT_FSIZE, &room);
        try {
            for (;; ++committed) {
                run.add(samples::timed(samples::block(committed), 1), 0);
            }
        } catch (const SystemError& error) {
            if (std::string_view(error.what()).find("full.db: disk I/O error: check that the disk") ==
                std::string_view::npos) {
                throw;
            }
        }
    });
    CHECK(status_of(child) == 0);
    const Store store = Store::open_to_write(box.path("full.db"));
    CHECK(committed > 5);
    CHECK(samples::rows_in(store, "trials") == committed);
    CHECK(is_intact(store));

    store.connection().script("PRAGMA max_page_count = 1");
    Run run(store, samples::context(), samples::spec());
    CHECK_THROWS_WITH_AS(run.add(samples::failed({}, Status::compile, std::string(100'000, 'e')), 0),
                         doctest::Contains("free some space"), SystemError);
}

} // namespace
} // namespace gputune
