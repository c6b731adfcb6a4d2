#include "profiler/job/data/prepare_inputs.hpp"

#include "profiler/base/error.hpp"
#include "profiler/base/text.hpp"
#include "profiler/job/data/mapped_file.hpp"

#include <algorithm>
#include <array>
#include <set>

namespace gputune {
namespace {

void copy_as_writable(const fs::path& from, const fs::path& to) {
    fs::create_directories(to.parent_path());
    fs::copy_file(from, to, fs::copy_options::overwrite_existing);
    fs::permissions(to, fs::perms::owner_write, fs::perm_options::add);
}

bool still_equals(const fs::path& file, const fs::path& saved) {
    try {
        return fs::is_regular_file(file) && MappedFile(file).bytes() == MappedFile(saved).bytes();
    } catch (const std::runtime_error&) {
        // An unreadable file counts as changed, since its contents may be lost.
        return false;
    }
}

bool is_script(const fs::path& file, const Locator& locate) {
    return file.extension() == ".py" || file.extension() == ".sh" || MappedFile(locate(file)).bytes().starts_with("#!");
}

bool lies_in(const fs::path& folder, const fs::path& path) {
    return std::ranges::mismatch(folder, path).in1 == folder.end();
}

std::vector<fs::path> entries_below(const fs::path& folder) {
    std::error_code absent;
    return {fs::recursive_directory_iterator(folder, absent), {}};
}

/// Moves each backup whose original has changed to a permanent place. Returns a line of text for each.
std::string keep_old_contents(const fs::path& staging) {
    std::string lines;
    for (const fs::path& saved : entries_below(staging / "saved")) {
        const fs::path original = "/" / saved.lexically_relative(staging / "saved");
        if (fs::is_regular_file(saved) && !still_equals(original, saved)) {
            const fs::path kept = cache_directory("originals") / hash_bytes(MappedFile(saved).bytes());
            fs::create_directories(kept);
            fs::rename(saved, kept / saved.filename());
            lines += fmt::format("\n  {} has changed, and its old contents are in {}", original.string(),
                                 (kept / saved.filename()).string());
        }
    }
    return lines;
}

void salvage_killed_run(const fs::path& staging) {
    if (const std::string lines = keep_old_contents(staging); !lines.empty()) {
        fmt::print(stderr, "An earlier run of 'prepare' was cut short. Since it began:{}\n", lines);
    }
}

} // namespace

PrepareInputs::PrepareInputs(const Job& job, std::vector<fs::path> files, fs::path work)
    : job_(job), files_(std::move(files)), work_(std::move(work)),
      staging_(cache_directory("staging"), salvage_killed_run) {
    for (const fs::path& file : files_) {
        const fs::path located = job.locate(file);
        // A kill must not leave half a copy that would pass for the old contents.
        copy_as_writable(located, staging_.path() / "partial");
        fs::create_directories(saved_copy_of(file).parent_path());
        fs::rename(staging_.path() / "partial", saved_copy_of(file));
        scripts_are_displaced_ |= is_script(file, job.locate) && !(fs::exists(file) && fs::equivalent(located, file));
    }
    for (const std::string& name : job.prepare->inputs) {
        const fs::path relative = fs::path(name).lexically_normal();
        const bool below = relative.is_relative() && *relative.begin() != "..";
        copies_[work_ / (below ? relative : relative.filename())] = (job.path.parent_path() / name).lexically_normal();
    }
    for (const auto& [copy, file] : copies_) {
        copy_as_writable(saved_copy_of(file), copy);
    }
}

fs::path PrepareInputs::saved_copy_of(const fs::path& file) const {
    return staging_.path() / "saved" / fs::absolute(job_.locate(file)).lexically_normal().relative_path();
}

/// A script may open siblings of a path that it is given, so the parent folders' other entries are mirrored as links.
void PrepareInputs::make_mirror() {
    std::set<fs::path> folders;
    for (const fs::path& file : files_) {
        copy_as_writable(saved_copy_of(file), mirrored(file));
        for (fs::path path = file; path.has_relative_path();) {
            folders.insert(path = path.parent_path());
        }
    }
    for (const fs::path& folder : folders) {
        std::error_code taken_or_unreadable;
        for (const fs::directory_entry& entry : fs::directory_iterator(folder, taken_or_unreadable)) {
            // That bytecode was compiled from the working tree's modules.
            if (entry.path().filename() != "__pycache__") {
                fs::create_symlink(entry, mirrored(entry), taken_or_unreadable);
            }
        }
    }
    has_mirror_ = true;
}

fs::path PrepareInputs::whole_path(const fs::path& file) {
    // A program runs in place. A baseline's script cannot, since it would import the working tree's modules.
    if (is_script(file, job_.locate) ? !scripts_are_displaced_
                                     : MappedFile(job_.locate(file)).bytes().starts_with("\177ELF")) {
        return job_.locate(file);
    }
    if (!has_mirror_) {
        make_mirror();
    }
    return mirrored(file);
}

void PrepareInputs::refuse_changes() const {
    if (const std::string lines = keep_old_contents(staging_.path()); !lines.empty()) {
        throw InputError("{}: an input changed while 'prepare' ran, so its result was discarded. If you edited it, run "
                         "the command again. If the script did, copy the old contents back, and have it write in its "
                         "working directory.{}",
                         job_.prepare->place, lines);
    }
    for (const fs::path& file : files_) {
        if (has_mirror_ && !still_equals(mirrored(file), saved_copy_of(file))) {
            throw InputError("{}: 'prepare' changed its copy of {}, which it may only read; have it write in its "
                             "working directory. The original is unharmed",
                             job_.prepare->place, file.string());
        }
    }
}

void PrepareInputs::keep_only_results() const {
    const fs::path work = fs::canonical(work_);
    const fs::path staging = fs::canonical(staging_.path());
    const auto is_passing = [&](const fs::path& path) {
        return std::ranges::any_of(std::array{work_, work, staging_.path(), staging},
                                   [&](const fs::path& folder) { return lies_in(folder, path); });
    };
    for (const fs::path& link : entries_below(work)) {
        std::error_code broken;
        const fs::path target = fs::is_symlink(link) ? fs::canonical(link, broken) : fs::path();
        if (target.empty() || !is_passing((link.parent_path() / fs::read_symlink(link)).lexically_normal())) {
            continue;
        }
        fs::remove(link);
        if (!is_passing(target)) {
            fs::create_symlink(target, link);
        } else if (lies_in(target, link)) {
            fs::create_symlink(target.lexically_relative(link.parent_path()), link);
        } else {
            fs::copy(target, link, fs::copy_options::recursive | fs::copy_options::copy_symlinks);
        }
    }
    for (const auto& [copy, file] : copies_) {
        // The script may have replaced the copy's folder with a link to the original's folder.
        if (still_equals(copy, saved_copy_of(file)) && lies_in(work, fs::canonical(copy.parent_path()))) {
            fs::remove(copy);
        }
    }
}

} // namespace gputune
