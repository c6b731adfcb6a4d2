#include "profiler/job/source_text.hpp"

#include <doctest/doctest.h>

#include <random>

using namespace gputune;

TEST_CASE("comments and layout do not change a source's hash") {
    const std::vector<std::string> tokens = {"for", "(",  "int",         "i",  "=", "-", "1", ";",      "i", "<=", "n",
                                             ">>",  "2",  ";",           "++", "i", ")", "p", "->",     "s", "[",  "i",
                                             "]",   "+=", "\"a  // b\"", "[",  "0", "]", "*", "1.5e3f", ";"};
    const std::array<const char*, 7> gaps = {" ", "\t", "\n", "\r\n", "/* x */", " // y \"\n", " \\\n"};
    std::mt19937 random(1); // NOLINT(cert-msc32-c,cert-msc51-cpp)
    const Hash plain = hash_of_tokens("#define F(x) (x+1)\nfor(int i=-1;i<=n>>2;++i)p->s[i]+=\"a  // b\"[0]*1.5e3f;");
    for (int round = 0; round < 200; ++round) {
        std::string text = round % 2 == 0 ? "  # define F( x ) \\\n ( x + 1 ) // note\n" : "/**/#define F(x)(x+1)\r\n";
        for (const std::string& token : tokens) {
            text += token + gaps.at(random() % gaps.size());
        }
        CHECK_MESSAGE(hash_of_tokens(text) == plain, text);
    }
}

TEST_CASE("layout that changes the meaning changes the hash") {
    for (const auto& [one, other] : {std::pair("a - -b", "a--b"),
                                     {"a + ++b", "a++ + b"},
                                     {"a & &b", "a&&b"},
                                     {"int x", "intx"},
                                     {"__LINE__", "\n__LINE__"},
                                     {"u8R\"(\n//a)\"", "u8R\"(\n//b)\""},
                                     {"#define F (x)", "#define F\\\n(x)"},
                                     {"#define F(x) x", "#define F (x) x"},
                                     {"#define A 1\nb", "#define A 1 b"},
                                     {"\"a b\"", "\"a  b\""},
                                     {"R\"(//a)\"", "R\"(//b)\""},
                                     {"// a\nb", "// a \\\nb"},
                                     {"#pragma unroll 2", "#pragma unroll 4"}}) {
        CHECK_MESSAGE(hash_of_tokens(one) != hash_of_tokens(other), one);
    }
}
