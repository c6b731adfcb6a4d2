#include "profiler/base/toolkit.hpp"

#include "profiler/base/process.hpp"
#include "profiler/base/text.hpp"

#include <sstream>

namespace gputune {
namespace {

std::optional<fs::path> find_under(const std::vector<fs::path>& roots, std::initializer_list<fs::path> files) {
    for (const fs::path& root : roots) {
        for (const fs::path& file : files) {
            if (std::error_code unreadable; fs::exists(root / file, unreadable)) {
                return root / file;
            }
        }
    }
    return std::nullopt;
}

} // namespace

std::vector<fs::path> toolkit_roots() {
    std::vector<fs::path> roots;
    const auto add = [&](const fs::path& root) {
        roots.insert(roots.end(), {root, root / "targets/x86_64-linux", root / "extras/CUPTI"});
    };
    for (const char* variable : {"CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX"}) {
        if (const auto root = environment_variable(variable)) {
            add(*root);
        }
    }
    std::istringstream search_path(environment_variable("PATH").value_or(""));
    for (std::string folder; std::getline(search_path, folder, ':');) {
        std::error_code absent;
        if (const fs::path nvcc = fs::canonical(fs::path(folder) / "nvcc", absent);
            !absent && folder.starts_with('/')) {
            add(nvcc.parent_path().parent_path());
        }
    }
    add("/usr/local/cuda");
    add("/opt/cuda");
    return roots;
}

const std::vector<fs::path>& wheel_roots() {
    static const std::vector<fs::path> roots = [] {
        constexpr const char* script = "import glob, sys\n"
                                       "for p in filter(None, sys.path):\n"
                                       "    print(*sorted(glob.glob(glob.escape(p) + '/nvidia/*')), sep='\\n')";
        // Run from "/", so that none of the user's modules is imported. With `env`, a missing Python gives no output.
        const std::string listed = run_command({.arguments = {"env", "python3", "-c", script}, .directory = "/"}).out;
        std::vector<fs::path> found;
        for (const std::string_view line : split_lines(listed)) {
            if (!line.empty()) {
                found.emplace_back(line);
            }
        }
        return found;
    }();
    return roots;
}

std::optional<fs::path> find_in_toolkit(std::initializer_list<fs::path> files, const fs::path& beside) {
    std::vector<fs::path> roots = toolkit_roots();
    if (!beside.empty()) {
        roots.insert(roots.begin(), beside);
    }
    roots.emplace_back("/usr");
    const auto found = find_under(roots, files);
    return found ? found : find_under(wheel_roots(), files);
}

} // namespace gputune
