#include "profiler/job/prepare_inputs.hpp"

#include "profiler/base/error.hpp"
#include "profiler/base/text.hpp"
#include "profiler/job/mapped_file.hpp"

#include <algorithm>

namespace gputune {
namespace {

void copy_as_writable(const fs::path& from, const fs::path& to) {
    fs::create_directories(to.parent_path());
    fs::copy_file(from, to, fs::copy_options::overwrite_existing);
    fs::permissions(to, fs::perms::owner_write, fs::perm_options::add);
}

bool still_equals(const fs::path& file, const fs::path& spare) {
    return fs::is_regular_file(file) && MappedFile(file).bytes() == MappedFile(spare).bytes();
}

bool is_script(const fs::path& file) {
    return file.extension() == ".py" || file.extension() == ".sh";
}

} // namespace

PrepareInputs::PrepareInputs(const Job& job, std::vector<fs::path> files, const fs::path& work)
    : job_(job), files_(std::move(files)), spares_(cache_directory("staging")) {
    for (const fs::path& file : files_) {
        const fs::path located = job.locate(file);
        copy_as_writable(located, spare_of(file));
        // A baseline's script must import the baseline's modules, and not those that lie beside it today.
        runs_from_spares_ =
            runs_from_spares_ || (is_script(file) && !(fs::exists(file) && fs::equivalent(located, file)));
    }
    for (const std::string& name : job.prepare->inputs) {
        const fs::path relative = fs::path(name).lexically_normal();
        const bool below = relative.is_relative() && *relative.begin() != "..";
        copies_[work / (below ? relative : relative.filename())] = (job.path.parent_path() / name).lexically_normal();
    }
    for (const auto& [copy, file] : copies_) {
        copy_as_writable(spare_of(file), copy);
    }
}

fs::path PrepareInputs::whole_path(const fs::path& file) const {
    return runs_from_spares_ && is_script(file) ? spare_of(file) : job_.locate(file);
}

void PrepareInputs::undo_damage() const {
    std::vector<std::string> restored;
    fs::path displaced;
    for (const fs::path& file : files_) {
        // A script that has changed was edited by its author while it ran.
        const fs::path located = job_.locate(file);
        if (is_script(file) || still_equals(located, spare_of(file))) {
            continue;
        }
        // The change may have been the user's too, so it is not thrown away.
        displaced = cache_directory("displaced");
        if (fs::is_regular_file(located)) {
            const Hash contents = hash_bytes(MappedFile(located).bytes());
            copy_as_writable(located, displaced / (contents + "-" + file.filename().string()));
        }
        copy_as_writable(spare_of(file), located);
        restored.push_back(file);
    }
    if (!restored.empty()) {
        throw InputError("{}: 'prepare' changed {}, which it may only read; have it write in its working directory. "
                         "The old contents were put back, and the new ones are in {}",
                         job_.prepare->place, join(restored, ", "), displaced.string());
    }
}

void PrepareInputs::remove_unchanged_copies() const {
    for (const auto& [copy, file] : copies_) {
        if (still_equals(copy, spare_of(file))) {
            fs::remove(copy);
        }
    }
}

} // namespace gputune
