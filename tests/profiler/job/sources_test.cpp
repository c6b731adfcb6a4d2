#include "profiler/job/read/load_job.hpp"
#include "tests/profiler/job/job_folder.hpp"

namespace gputune {
namespace {

const std::string nested_job = R"(source: ../src/k.cu
include: [../include]
kernel: scale
constants: {N: 16, MOST: 64}
parameters: {BLOCK: [32, MOST]}
default: {BLOCK: 32}
block: [BLOCK]
grid: [1]
arguments:
  - {name: x, type: uint8, fill: {file: x.bin}}
  - {name: y, type: float, size: N, expect: 1}
)";

void write_project(const JobFolder& folder, const std::string& root) {
    folder.write(root + "/jobs/job.yaml", nested_job);
    folder.write(root + "/jobs/x.bin", "abcd");
    folder.write(root + "/src/k.cu", "\xef\xbb\xbf#include <cuda_fp16.h>\n  #  include \"near.cuh\" // why\n"
                                     "/*\n#include \"unused.cuh\"\n*/\n");
    folder.write(root + "/src/unused.cuh", "");
    folder.write(root + "/src/near.cuh", "#include <lib/far.cuh>\n#include \"k.cu\"\n");
    folder.write(root + "/include/lib/far.cuh", "#define NEXT \"../deep.cuh\"\n#if 0\n#include NEXT\n#endif\n");
    folder.write(root + "/include/deep.cuh", "// deep\n");
}

Resolver resolver_at(const fs::path& job, const Locator& locate = in_place) {
    return Resolver(bind_job(load_job(job, {}, locate), {}).front());
}

TEST_CASE("every header of the user's travels with the source") {
    const JobFolder folder;
    write_project(folder, "Zoë's 核 dir");
    const Resolver resolver = resolver_at(folder.path("Zoë's 核 dir/jobs/job.yaml"));
    const Sources sources = resolver.resolve(config_of({{"BLOCK", 32}})).programs.front().request.sources;
    std::vector<std::string> names;
    names.reserve(sources.files.size());
    for (const SourceFile& file : sources.files) {
        names.push_back(file.name);
    }
    CHECK(names == std::vector<std::string>{"src/k.cu", "src/near.cuh", "include/lib/far.cuh", "include/deep.cuh"});
    CHECK(sources.files.front().text.starts_with("#include"));
    CHECK(sources.include_directories == std::vector<std::string>{"include"});
    CHECK(resolver.files().size() == 6);
}

TEST_CASE("the fingerprint follows contents, and not places, times or the space") {
    const JobFolder folder;
    const auto fingerprint_after = [&](const std::string& file, const std::string& text) {
        write_project(folder, "edited");
        folder.write("edited/" + file, text);
        const Resolver resolver = resolver_at(folder.path("edited/jobs/job.yaml"));
        return resolver.fingerprint(resolver.job().default_config);
    };
    const auto with_job = [&](const std::string& from, const std::string& to) {
        return fingerprint_after("jobs/job.yaml", replaced(nested_job, from, to));
    };
    write_project(folder, "first");
    const Hash original = resolver_at(folder.path("first/jobs/job.yaml")).fingerprint(config_of({{"BLOCK", 32}}));
    CHECK(fingerprint_after("include/deep.cuh", "// deep\n") == original);
    CHECK(fingerprint_after("src/unused.cuh", "int edited;\n") == original);
    CHECK(with_job("[32, MOST]", "[16, 32, MOST]") == original);
    CHECK(with_job("MOST: 64", "MOST: 128") == original);
    CHECK(with_job("{BLOCK: 32}", "{BLOCK: 64}") == original);

    CHECK(fingerprint_after("include/deep.cuh", "// edited\n") == original);
    CHECK(fingerprint_after("include/deep.cuh", "int edited;\n") != original);
    CHECK(fingerprint_after("jobs/x.bin", "abce") != original);
    CHECK(with_job("N: 16", "N: 17") != original);
    CHECK(with_job("expect: 1", "expect: 2") != original);
    for (const char* line : {"tolerance: 0.1", "options: -G", "compiler: nvcc", "shared: 4", "defines: {A: 1}",
                             "objective: time / BLOCK", "reference: {kernel: plain}", "repeat: 2"}) {
        CHECK(with_job("grid:", line + std::string("\ngrid:")) != original);
    }
    const std::string unchecked = replaced(nested_job, ", expect: 1", "");
    CHECK(fingerprint_after("jobs/job.yaml", unchecked) !=
          fingerprint_after("jobs/job.yaml", replaced(unchecked, "{BLOCK: 32}", "{BLOCK: 64}")));
}

TEST_CASE("a locator gives a job the files of another revision") {
    const JobFolder folder;
    write_project(folder, "now");
    folder.write("old/include/deep.cuh", "// old\n");
    const fs::path root = fs::canonical(folder.path());
    const auto old_first = [&](const fs::path& path) {
        const fs::path old = root / "old" / path.lexically_relative(root / "now");
        return fs::exists(old) ? old : path;
    };
    const Resolver resolver = resolver_at(root / "now/jobs/job.yaml", {.file = old_first});
    const Variant variant = resolver.resolve(config_of({{"BLOCK", 32}}));
    CHECK(variant.programs.front().request.sources.files.back().text == "// old\n");
    CHECK(variant.buffers.front().count == 4);
}

Sources bundle_of(const JobFolder& folder, const std::string& source, const std::string& more = "") {
    folder.write("k.cu", source);
    return folder.variant(one_launch + more).programs.front().request.sources;
}

TEST_CASE("every option that names a folder of headers counts as include, or is refused") {
    const JobFolder folder;
    folder.write("lib/f.h", "");
    for (const std::string option : {"-isystem, lib", "-isystem=lib", "-isystemlib", "-iquote, lib", "-I=lib",
                                     "--include-path, lib", "--system-include=lib", "'-Iother,lib'"}) {
        CHECK_MESSAGE(bundle_of(folder, "#include <f.h>\n", "options: [" + option + "]\n").files.size() == 2, option);
    }
    CHECK(bundle_of(folder, "", "options: -isystem c -Ib -iquote a\n").include_directories ==
          std::vector<std::string>{"a", "b", "c"});
    for (const std::string option : {"-Xcompiler -include,f.h", "-imacros f.h", "-Xcompiler -Ilib",
                                     "-Xcompiler=-O2,-isystem,lib", "--options-file more"}) {
        CHECK_CONTAINS(folder.error(one_launch + "options: " + option + "\n"), "would go unnoticed");
    }
}

TEST_CASE("a path or a macro among the options may hold spaces") {
    const JobFolder folder;
    folder.write("Zoë - my lib/f.h", "");
    for (const std::string options : {"[-I, Zoë - my lib, -O3]", "-IZoë - my lib -O3", R"(-I "Zoë - my lib" -O3)"}) {
        CHECK_MESSAGE(bundle_of(folder, "#include <f.h>\n", "options: " + options + "\n").files.size() == 2, options);
    }
    const CompileRequest request =
        folder.variant(one_launch + "options: [-DT=unsigned int -Xptxas -O1, -Xcompiler -DH]\n").programs[0].request;
    REQUIRE(request.defines.size() == 1);
    CHECK(request.defines[0].value == "unsigned int");
    CHECK(request.options == std::vector<std::string>{"-Xptxas", "-O1", "-Xcompiler", "-DH"});
    for (const std::string options : {"-DV=3 -2", "-DV=(3 -(2))"}) {
        const CompileRequest less = folder.variant(one_launch + "options: " + options + " -O3\n").programs[0].request;
        CHECK(less.options == std::vector<std::string>{"-O3"});
    }
}

TEST_CASE("a header that -include names counts by its contents, and moves no line") {
    const JobFolder folder;
    folder.write("first.h", "#include \"second.h\"\n");
    folder.write("second.h", "// 1\n");
    const std::string job = one_launch + "options: -include first.h\n";
    const Hash before = folder.fingerprint(job);
    CHECK(folder.fingerprint(one_launch + "options: [--pre-include=first.h]\n") == before);
    CHECK(folder.fingerprint(one_launch + "options: -include " + folder.path("first.h").string() + "\n") == before);
    CHECK(folder.fingerprint(one_launch + "options: -include cuda_fp16.h\n") != folder.fingerprint(one_launch));
    folder.write("second.h", "int second;\n");
    CHECK(folder.fingerprint(job) != before);
    folder.write("k.cu", "\n#define P 1\n");
    CHECK_CONTAINS(folder.error(job + "parameters: {P: [1, 2]}\n"), "k.cu:2: this #define redefines");
    folder.write("k.cu", "\xff\xfe/");
    CHECK_CONTAINS(folder.error(job), "k.cu is UTF-16");
}

TEST_CASE("headers that macros name, or that are only asked about, travel too") {
    const JobFolder folder;
    folder.write("lib/f_2.h", "");
    const std::string macros = "#define S_(x) #x\n#define S(...) S_(__VA_ARGS__)\n#define CAT_(a, b) a ## b\n"
                               "#define CAT(a, b) CAT_(a, b)\n#define ALIAS S\n#define LOOP LOOP LOOP\n"
                               "#if X\n#define V 1\n#else\n#define V 2\n#endif\n#include LOOP\n";
    for (const std::string line :
         {"#include S(lib/f_2.h)", "#include S(lib/CAT(f_, V).h)", "#include ALIAS(lib/CAT(f_, P).h)",
          "#if A && __has_include(\"lib/f_2.h\")", "#define HAS __has_include(<f_2.h>)", "#if __has_include(S(f_2.h))",
          "#include_next <f_2.h>"}) {
        const Sources sources = bundle_of(folder, macros + line + "\n", "include: lib\nparameters: {P: [1, 2]}\n");
        CHECK_MESSAGE(sources.files.back().name == "lib/f_2.h", line);
    }
}

TEST_CASE("a whole path, or one that climbs out of a linked folder, leads to the header's copy") {
    const JobFolder folder;
    folder.write("real/inc/a.h", "#include \"../c.h\"\n");
    const std::string whole = folder.write("real/c.h", "// right\n");
    folder.write("c.h", "// wrong\n");
    fs::create_directory_symlink("real/inc", folder.path("inc"));
    const Sources linked = bundle_of(folder, "#include \"inc/a.h\"\n");
    CHECK(linked.files.at(1).text == "#include \"../real/c.h\"\n");
    CHECK(linked.files.at(2).text == "// right\n");

    const Sources sources = bundle_of(folder, fmt::format("#if __has_include(<{0}>)\n#include \"{0}\" // c\n", whole));
    CHECK(sources.files.at(0).text == "#if __has_include(\"real/c.h\")\n#include \"real/c.h\" // c\n");
    CHECK(sources.files.at(1).name == "real/c.h");
    folder.write("k.cu", fmt::format("#define H \"{}\"\n#include H\n", whole));
    CHECK_CONTAINS(folder.error(one_launch), "k.cu:2: H stands for");
}

TEST_CASE("a source that overrides a parameter's macro is refused, and one that guards it is not") {
    const JobFolder folder;
    const auto error = [&](const std::string& source, const std::string& parameter = "[1]") {
        folder.write("k.cu", source);
        return folder.error(one_launch + "defines: [TUNING]\nparameters: {TILE: " + parameter + "}\n");
    };
    CHECK_CONTAINS(error("/* a\n b */\n#define TILE 4\n"), "k.cu:3: this #define redefines the parameter TILE");
    CHECK_CONTAINS(error("#ifndef K_H\n#define K_H\n#undef TILE\n#endif\n"), "k.cu:3");
    CHECK_CONTAINS(error("#if __CUDA_ARCH__ > 800\n#define TILE 4\n#endif\n"), "k.cu:2");
    CHECK_CONTAINS(error("#if !defined(TILE) || !defined(OTHER)\n#define TILE 4\n#endif\n"), "k.cu:2");
    CHECK_CONTAINS(error("void f(\nint TILE) {}\n"), "k.cu:2: the source declares TILE");
    CHECK_CONTAINS(error("void f(int TILE) {}\n"), "macro: false");
    CHECK_CONTAINS(error("void f(int TILE) {}\n", "{values: [1], macro: false}"), "no error");
    for (const char* guard : {"#ifndef TILE", "#if !defined(TILE) && X > 1", "#if ! defined TILE", "#ifdef TILE\n#else",
                              "#if 0", "#ifndef TUNING", "#ifdef STANDALONE"}) {
        CHECK_CONTAINS(error(guard + std::string("\r\n#define TILE 4\r\n#endif\r\n")), "no error");
    }
    CHECK_CONTAINS(error("// \\\n#define TILE 4\nauto text = R\"x(\n#define TILE 4\n)x\";\n"), "no error");
}

} // namespace
} // namespace gputune
