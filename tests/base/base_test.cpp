#include "profiler/base/error.hpp"
#include "profiler/base/hash.hpp"
#include "profiler/base/scalar.hpp"
#include "profiler/base/statistics.hpp"
#include "profiler/base/text.hpp"
#include "tests/support/sandbox.hpp"

#include <doctest/doctest.h>

#include <cmath>

using namespace gputune;

TEST_CASE("a command gets its arguments as they are, with no shell") {
    const Finished finished = run_command({.arguments = {"printf", "%s|", "a b", "$HOME", "; true"}});
    CHECK(finished.status == 0);
    CHECK(finished.out == "a b|$HOME|; true|");
    CHECK(run_command({.arguments = {"sh", "-c", "kill -9 $$"}}).status == 137);
    CHECK_THROWS_AS(run_command({.arguments = {"no-such-program-anywhere"}}), InputError);
}

TEST_CASE("writing through a link keeps the link") {
    const Sandbox sandbox;
    fs::create_symlink(sandbox.write("real", "old"), sandbox.path("link"));
    write_file(sandbox.path("link"), "new");
    CHECK(fs::is_symlink(sandbox.path("link")));
    CHECK(read_file(sandbox.path("real")) == "new");
    CHECK_THROWS_AS(read_file(sandbox.path()), InputError);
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
