// What `prepare` may do to its inputs, and when its files are made again.

#include "profiler/job/data/data_files.hpp"
#include "tests/profiler/job/job_folder.hpp"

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

TEST_CASE("data arrives as a copy, with what lies beside it, so the original is whole at every moment") {
    for (const std::string damage : {"echo new > \"$1\"", "rm \"$1\"", "echo new > \"${3#DATA=}\"; exit 1"}) {
        const JobFolder folder;
        folder.write("data/in.txt", "precious");
        folder.write("beside", " and more");
        const std::string job =
            replaced(job_prepared_by(folder, "sh make.sh data/in.txt"), "'\"}", "'\", DATA: data/in.txt}");
        folder.write("make.sh", R"(cat "$1" "${1%/*}/../beside" > x.bin)");
        CHECK(prepared_text(folder, job) == "precious and more");
        folder.write("make.sh", "(" + damage + R"(); cp "${0%/*}/data/in.txt" "${0%/*}/meanwhile")");
        CHECK_CONTAINS(folder.error(job), "in.txt, which it may only read");
        CHECK(read_file(folder.path("meanwhile")) == "precious");
    }
}

std::string old_contents_named_in(const std::string& message) {
    const std::string_view lead = "its old contents are in ";
    REQUIRE_MESSAGE(message.find(lead) != std::string::npos, message);
    const std::size_t start = message.find(lead) + lead.size();
    return read_file(message.substr(start, message.find('\n', start) - start));
}

TEST_CASE("an original that changes during the run is left as it is, and its old contents are kept") {
    for (const std::string name : {"in.txt", "table.py", "table.sh"}) {
        const JobFolder folder;
        const std::string job = job_prepared_by(folder, "{command: sh make.sh, inputs: [" + name + "]}");
        folder.write(name, "precious");
        folder.write("make.sh", "printf a > x.bin; printf edited > \"${0%/*}/" + name + "\"");
        CHECK(old_contents_named_in(folder.error(job)) == "precious");
        CHECK(read_file(folder.path(name)) == "edited");

        // Had the result been kept, this would find it in the cache.
        folder.write(name, "precious");
        CHECK_CONTAINS(folder.error(job), "its result was discarded");
        folder.write("make.sh", "rm \"${0%/*}/" + name + "\"; exit 1");
        CHECK(old_contents_named_in(folder.error(job)) == "edited");
    }
}

TEST_CASE("the old contents outlast a kill, if the original no longer has them" *
          doctest::skip(!fs::exists(install_prefix() / "libexec/gputune/gputune-worker-cpu"))) {
    const JobFolder folder;
    folder.write("job.yaml", job_prepared_by(folder, "{command: sh make.sh, inputs: [in.txt, same.txt]}"));
    folder.write("k.cu", "__global__ void scale(unsigned char* x) { x[0] = 1; }\n");
    folder.write("in.txt", "precious");
    folder.write("same.txt", "untouched");
    folder.write("make.sh", R"(grep -q precious in.txt && printf damaged > "${0%/*}/in.txt" && kill -KILL $PPID)");
    Command command = folder.command({"run", "job.yaml", "--device", "cpu"});
    command.environment["GPUTUNE_CACHE"] = folder.path("cache");
    REQUIRE(run_command(command).status == 137);

    CHECK(old_contents_named_in(run_command(command).err) == "precious");
    CHECK(run_command(command).err.find("old contents") == std::string::npos);
    CHECK(fs::is_empty(folder.path("cache/staging")));
    CHECK(std::distance(fs::directory_iterator(folder.path("cache/originals")), {}) == 1);
}

TEST_CASE("a script's result may be a link to an input") {
    for (const std::string script :
         {R"-(ln -s "$(realpath in/raw)" x.bin)-", "ln -s in/raw x.bin", R"(ln -s "$1" x.bin)",
          R"(ln -s "${1%/*}/beside" x.bin)", R"(ln -s "$PWD" here; ln -s here/in there; ln -s there/raw x.bin)",
          R"(rm -r in; ln -s "${0%/*}/in" in; ln -s in/raw x.bin)"}) {
        const JobFolder folder;
        folder.write("in/raw", "raw");
        folder.write("in/beside", "raw");
        folder.write("make.sh", "echo >> \"${0%/*}/runs\"; " + script);
        const std::string job = job_prepared_by(folder, "{command: sh make.sh in/raw, inputs: [in/raw]}");
        INFO(script);
        CHECK(prepared_text(folder, job) == "raw");
        CHECK(prepared_text(folder, job) == "raw");
        CHECK(read_file(folder.path("runs")) == "\n");
        CHECK(read_file(folder.path("in/raw")) == "raw");
    }
}

TEST_CASE("an installed package is compiled once, and not for every run") {
    const JobFolder folder;
    folder.write("site-packages/library.py", "");
    for (const std::string was_compiled : {"False", "True"}) {
        folder.write("make.py", "# " + was_compiled + R"(
import importlib.util, os, sys
sys.path.insert(0, os.path.dirname(__file__) + "/site-packages")
open("x.bin", "w").write(str(os.path.exists(importlib.util.find_spec("library").cached)))
import library
)");
        CHECK(prepared_text(folder, job_prepared_by(folder, "python3 make.py")) == was_compiled);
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
