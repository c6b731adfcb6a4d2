#include "profiler/cuda/runtime/library.hpp"

#include "profiler/base/error.hpp"
#include "profiler/base/process.hpp"
#include "profiler/base/text.hpp"

#include <dlfcn.h>
#include <link.h>

#include <algorithm>
#include <sstream>

namespace gputune {
namespace {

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

/// Starting Python takes a moment, so this is the last place to look.
const std::vector<fs::path>& wheel_roots() {
    static const std::vector<fs::path> roots = [] {
        constexpr const char* script = "import glob, sys\n"
                                       "for p in filter(None, sys.path):\n"
                                       "    print(*sorted(glob.glob(glob.escape(p) + '/nvidia/*')), sep='\\n')";
        // From "/", so that no module of the user's project is imported. `env` turns a missing Python into no output.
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

void* open_under(const std::vector<fs::path>& roots, const std::vector<std::string>& names) {
    for (const fs::path& root : roots) {
        for (const std::string& name : names) {
            for (const char* folder : {"lib64", "lib"}) {
                if (void* handle = ::dlopen((root / folder / name).c_str(), RTLD_LAZY)) {
                    return handle;
                }
            }
        }
    }
    return nullptr;
}

void* open_by_name(const std::vector<std::string>& names, int flags) {
    for (const std::string& name : names) {
        if (void* handle = ::dlopen(name.c_str(), flags)) {
            return handle;
        }
    }
    return nullptr;
}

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

Library Library::from_toolkit(const std::string& stem) {
    const std::vector<std::string> names = {"lib" + stem + ".so.13", "lib" + stem + ".so.12"};
    void* handle = open_by_name(names, RTLD_LAZY | RTLD_NOLOAD);
    handle = handle != nullptr ? handle : open_under(toolkit_roots(), names);
    handle = handle != nullptr ? handle : open_by_name(names, RTLD_LAZY);
    handle = handle != nullptr ? handle : open_under(wheel_roots(), names);
    if (handle == nullptr) {
        throw SystemError("cannot find {}: install the CUDA toolkit (12.8 or later), or set CUDA_HOME to its folder",
                          names.front());
    }
    return Library(handle);
}

void* Library::symbol(const char* name) const {
    void* address = ::dlsym(handle_, name);
    if (address == nullptr) {
        throw SystemError("{} has no {}: update it to CUDA 12.8 or later", path().string(), name);
    }
    return address;
}

fs::path Library::path() const {
    link_map* map = nullptr;
    return ::dlinfo(handle_, RTLD_DI_LINKMAP, &map) == 0 ? map->l_name : "";
}

void Library::preload_neighbours(std::string_view name_prefix) const {
    std::error_code unreadable;
    for (const fs::directory_entry& file : fs::directory_iterator(path().parent_path(), unreadable)) {
        const std::string name = file.path().filename();
        if (name.starts_with(name_prefix) && name.find(".so") != std::string::npos) {
            ::dlopen(file.path().c_str(), RTLD_LAZY);
        }
    }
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

std::vector<const char*> c_strings(const std::vector<std::string>& strings) {
    std::vector<const char*> pointers;
    std::ranges::transform(strings, std::back_inserter(pointers), &std::string::c_str);
    return pointers;
}

} // namespace gputune
