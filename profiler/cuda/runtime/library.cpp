#include "profiler/cuda/runtime/library.hpp"

#include "profiler/base/error.hpp"

#include <dlfcn.h>
#include <link.h>

#include <algorithm>

namespace gputune {
namespace {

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

std::vector<const char*> c_strings(const std::vector<std::string>& strings) {
    std::vector<const char*> pointers;
    std::ranges::transform(strings, std::back_inserter(pointers), &std::string::c_str);
    return pointers;
}

} // namespace gputune
