// What `prepare` may do to its inputs, and when its files are made again.

#include "profiler/job/data_files.hpp"
#include "tests/job/job_folder.hpp"

namespace gputune {
namespace {

/// The folder's name is a constant, which keeps one test from finding another's files cached.
std::string job_prepared_by(const JobFolder& folder, const std::string& prepare) {
    return with_arguments({"{name: x, type: uint8, fill: {file: x.bin}}"}) +
           fmt::format("constants: {{FOLDER: \"'{}'\"}}\nprepare: {}\n", folder.path().string(), prepare);
}

std::string prepared_text(const JobFolder& folder, const std::string& job) {
    const Blob data = folder.variant(job).buffers.front().initial;
    return {reinterpret_cast<const char*>(data.bytes().data()), data.size()};
}

TEST_CASE("a script that rewrites an input in its working directory has made a file of its own") {
    const JobFolder folder;
    folder.write("x.bin", "raw");
    folder.write("make.sh", "printf ' and cooked' >> x.bin");
    CHECK(prepared_text(folder, job_prepared_by(folder, "{command: sh make.sh, inputs: [x.bin]}")) == "raw and cooked");
    CHECK(read_file(folder.path("x.bin")) == "raw");
}

TEST_CASE("an input that is changed or removed through its whole path is put back") {
    for (const std::string damage : {"echo new > \"$1\"", "rm \"$1\"", "echo new > \"${0%/*}/in.txt\"; exit 1"}) {
        const JobFolder folder;
        folder.write("in.txt", "precious");
        folder.write("make.sh", "printf a > x.bin; " + damage);
        CHECK_CONTAINS(folder.error(job_prepared_by(folder, "sh make.sh in.txt")), "in.txt, which it may only read");
        CHECK(read_file(folder.path("in.txt")) == "precious");
    }
}

TEST_CASE("a module counts towards the fingerprint however its import is written") {
    for (const auto& [script, module] : std::vector<std::pair<std::string, std::string>>{
             {"from pack import leaf", "pack/leaf.py"},
             {"import pack.deep.leaf as other", "pack/deep/__init__.py"},
             {"from pack import (  # all\n  first,\n  leaf,\n)", "pack/leaf.py"},
             {"import os, \\\n  leaf", "leaf.py"},
             {"x = 1; import leaf", "leaf.py"},
             {"try: import leaf\nexcept ImportError: pass", "leaf.py"},
             {"import pack.deep.inner", "pack/up.py"},
             {"import pack.deep.inner", "pack/deep/near.py"},
             {"import pack.deep.inner", "pack/absolute.py"}}) {
        const JobFolder folder;
        const std::string job = job_prepared_by(folder, "python3 make.py");
        folder.write("make.py", script);
        folder.write("pack/deep/inner.py", "from ..up import a\nfrom . import near\nfrom pack import absolute\n");
        folder.write(module, "a = 1");
        const Hash before = folder.fingerprint(job);
        folder.write("unused.py", "");
        CHECK(folder.fingerprint(job) == before);
        folder.write(module, "a = 2");
        CHECK_MESSAGE(folder.fingerprint(job) != before, script, " ", module);
    }
}

TEST_CASE("a module that only the run reveals makes it run again, even if the edit kept its size and time") {
    const JobFolder folder;
    folder.write("make.sh", "echo >> \"${0%/*}/runs\"; python3 \"${0%/*}/tools/make.py\"");
    folder.write("tools/make.py", R"(import importlib, pathlib, sys
sys.path.insert(0, str(pathlib.Path(__file__).parent / ".." / "lib"))
pathlib.Path("x.bin").write_text(importlib.import_module("words.first").WORD)
)");
    const std::string job = job_prepared_by(folder, "sh make.sh");
    for (const std::string word : {"one", "one", "two"}) {
        fs::last_write_time(folder.write("lib/words/first.py", "WORD = '" + word + "'"),
                            fs::last_write_time(folder.path("k.cu")));
        CHECK(prepared_text(folder, job) == word);
    }
    CHECK(read_file(folder.path("runs")) == "\n\n");
}

TEST_CASE("a prepared file that has been cut off, zeroed or removed is made again") {
    const JobFolder folder;
    folder.write("make.sh", "printf " + folder.path().string() + " > x.bin");
    const std::string job = job_prepared_by(folder, "sh make.sh");
    const BoundJob bound = folder.cases(job).front();
    const fs::path file = DataFiles(bound).open("x.bin", "").path;
    SUBCASE("cut off") {
        fs::resize_file(file, 3);
    }
    SUBCASE("zeroed") {
        write_file(file, std::string(fs::file_size(file), '\0'));
    }
    SUBCASE("removed") {
        fs::remove(file);
    }
    SUBCASE("with the list of files") {
        fs::resize_file(file, 0);
        fs::resize_file(file.parent_path() / ".manifest", 0);
    }
    CHECK(prepared_text(folder, job) == folder.path());
}

TEST_CASE("a file that the script itself cut off is not kept for the next command") {
    const JobFolder folder;
    folder.write("make.sh", "cat \"${0%/*}/unlisted\" > x.bin");
    const std::string job = replaced(job_prepared_by(folder, "sh make.sh"), "uint8,", "uint8, size: 4,");
    folder.write("unlisted", "ab");
    CHECK_CONTAINS(folder.error(job), "has 2 bytes");
    folder.write("unlisted", "abcd");
    CHECK(prepared_text(folder, job) == "abcd");
}

} // namespace
} // namespace gputune
