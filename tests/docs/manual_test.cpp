#include "profiler/base/text.hpp"
#include "tests/support/sandbox.hpp"

#include <doctest/doctest.h>

using namespace gputune;

namespace {

const fs::path source_folder = GPUTUNE_SOURCE_FOLDER;

void run_as_typed(const Sandbox& sandbox, std::string line) {
    // `check` insists on being told, and on a machine with a GPU the other commands would pick that.
    if (!line.starts_with("gputune init") && !line.starts_with("gputune report")) {
        line += " --device " + test_device();
    }
    Command command = sandbox.command({});
    command.arguments = {"sh", "-c", line};
    command.environment["PATH"] = (install_prefix() / "bin").string() + ":" + environment_variable("PATH").value_or("");
    const Finished finished = run_command(command);
    REQUIRE_MESSAGE(finished.status == 0, line, "\n", finished.err);
}

/// Does what a page says: saves each block that follows "`NAME`:", and runs each gputune line of its `sh` blocks.
/// Returns how many it ran.
int follow(const Sandbox& sandbox, const std::string& page) {
    const std::string text = read_file(source_folder / page);
    int commands = 0;
    std::string file;
    std::string contents;
    std::optional<std::string_view> language;
    for (const std::string_view line : split_lines(text)) {
        if (line.starts_with("```")) {
            if (language && !file.empty()) {
                sandbox.write(std::exchange(file, ""), contents);
            }
            language = language ? std::nullopt : std::optional(line.substr(3));
            contents.clear();
        } else if (language == "sh" && line.starts_with("gputune ")) {
            run_as_typed(sandbox, std::string(line));
            ++commands;
        } else if (language) {
            contents.append(line).push_back('\n');
        } else if (line.ends_with("`:")) {
            const std::string_view lead = line.substr(0, line.size() - 2);
            file = lead.substr(lead.rfind('`') + 1);
        }
    }
    return commands;
}

} // namespace

TEST_CASE("the README's commands work") {
    const Sandbox sandbox;
    for (const char* folder : {"configs", "kernels"}) {
        fs::copy(source_folder / folder, sandbox.path(folder), fs::copy_options::recursive);
    }
    CHECK(follow(sandbox, "README.md") == 4);
    CHECK(fs::exists(sandbox.path("report.html")));
}

TEST_CASE("the tutorial works from start to end") {
    const Sandbox sandbox;
    CHECK(follow(sandbox, "docs/tutorial.md") == 9);
    CHECK_CONTAINS(read_file(sandbox.path("smooth.lock")), "ITEMS");
}

TEST_CASE("every link between the manual's pages leads to a file") {
    std::vector<fs::path> pages(fs::directory_iterator(source_folder / "docs"), {});
    std::erase_if(pages, [](const fs::path& page) { return page.extension() != ".md"; });
    pages.push_back(source_folder / "README.md");
    for (const fs::path& page : pages) {
        const std::string text = read_file(page);
        for (std::size_t at = text.find("]("); at != std::string::npos; at = text.find("](", at + 2)) {
            const std::string target = text.substr(at + 2, text.find_first_of("#)", at) - at - 2);
            if (!target.starts_with("http") && target.find('.') != std::string::npos) {
                CHECK_MESSAGE(fs::exists(page.parent_path() / target), page.filename().string(), " links to ", target);
            }
        }
    }
}
