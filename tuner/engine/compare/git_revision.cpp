#include "tuner/engine/compare/git_revision.hpp"

#include "profiler/base/error.hpp"
#include "profiler/base/process.hpp"
#include "profiler/base/text.hpp"

#include <algorithm>
#include <utility>

namespace gputune::gate {
namespace {

Finished run_git(const fs::path& folder, const std::vector<std::string>& words) {
    // In a git hook, these variables would make git treat `folder` as the top of the working tree.
    Command command{.arguments = {"env", "-u", "GIT_DIR", "-u", "GIT_WORK_TREE", "-u", "GIT_INDEX_FILE", "git",
                                  "--no-optional-locks"},
                    .directory = folder};
    command.arguments.insert(command.arguments.end(), words.begin(), words.end());
    Finished finished = run_command(std::move(command));
    check_interrupt();
    return finished;
}

std::string ask_git(const fs::path& folder, const std::vector<std::string>& words) {
    Finished finished = run_git(folder, words);
    if (finished.status != 0) {
        throw SystemError("git {} failed in {}: {}", join(words, " "), folder.string(), trim(finished.err));
    }
    return std::move(finished.out);
}

/// Splits null-terminated records, the format in which git prints names unquoted.
template <class Use>
void for_each_record(std::string_view text, Use use) {
    for (std::size_t end = text.find('\0'); end != std::string_view::npos; end = text.find('\0')) {
        use(text.substr(0, end));
        text.remove_prefix(end + 1);
    }
}

} // namespace

std::optional<fs::path> repository_of(fs::path folder, std::string* why_not) {
    while (!fs::is_directory(folder)) {
        folder = folder.parent_path();
    }
    const Finished finished = run_git(folder, {"rev-parse", "--show-toplevel"});
    if (finished.status == 0 && finished.out.ends_with('\n')) {
        return fs::canonical(finished.out.substr(0, finished.out.size() - 1));
    }
    if (why_not != nullptr) {
        *why_not = trim(finished.err);
    }
    return std::nullopt;
}

std::set<fs::path> ignored_by_git(const fs::path& folder) {
    std::set<fs::path> ignored;
    if (fs::is_directory(folder)) {
        // Outside a repository git fails, and lists nothing.
        for_each_record(
            run_git(folder, {"ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"}).out,
            [&](std::string_view name) { ignored.insert(folder / name.substr(0, name.find_last_not_of('/') + 1)); });
    }
    return ignored;
}

GitRevision::GitRevision(fs::path repository, std::string name)
    : repository_(std::move(repository)), name_(std::move(name)) {
    const Finished found =
        run_git(repository_, {"rev-parse", "--verify", "--quiet", "--end-of-options", name_ + "^{commit}"});
    commit_ = trim(found.out);
    if (found.status != 0 || commit_.starts_with('^')) {
        throw InputError("the repository {} has no commit '{}' (a shallow clone, as in CI, must `git fetch` it first)",
                         repository_.string(), name_);
    }
    for_each_record(ask_git(repository_, {"ls-tree", "-r", "-z", commit_}), [&](std::string_view record) {
        const std::size_t tab = record.find('\t');
        const std::size_t object = record.rfind(' ', tab) + 1;
        const Kind kind = record.starts_with("120000")   ? Kind::link
                          : record.starts_with("160000") ? Kind::submodule
                          : record.starts_with("100755") ? Kind::program
                                                         : Kind::file;
        entries_[repository_ / record.substr(tab + 1)] = {kind, std::string(record.substr(object, tab - object))};
    });
    for_each_record(ask_git(repository_, {"ls-files", "-z"}),
                    [&](std::string_view path) { tracked_now_.insert(repository_ / path); });
}

std::string GitRevision::title() const {
    constexpr std::size_t digits_shown = 12;
    const std::string digits = commit_.substr(0, digits_shown);
    return commit_.starts_with(name_) ? digits : fmt::format("{} ({})", name_, digits);
}

GitRevision& GitRevision::submodule(const fs::path& folder, const Entry& entry) {
    if (!submodules_.contains(folder)) {
        if (repository_of(folder) != folder) {
            throw InputError("the submodule {} is not checked out: run `git submodule update --init`", folder.string());
        }
        submodules_.emplace(folder, std::make_unique<GitRevision>(folder, entry.object));
    }
    return *submodules_.at(folder);
}

GitRevision& GitRevision::owner_of(const fs::path& path) {
    for (fs::path folder = path.parent_path(); folder.has_relative_path(); folder = folder.parent_path()) {
        if (const auto found = entries_.find(folder);
            found != entries_.end() && found->second.kind == Kind::submodule) {
            return submodule(folder, found->second).owner_of(path);
        }
    }
    return *this;
}

std::optional<fs::path> GitRevision::link_at(const fs::path& path) {
    GitRevision& owner = owner_of(path);
    // A folder's contents sort directly after it.
    const auto next = owner.entries_.lower_bound(path);
    if (next == owner.entries_.end() || std::ranges::mismatch(path, next->first).in1 != path.end()) {
        // A link missing from the commit may still lead to files in it. Follow it unless it is a newly tracked file.
        std::error_code absent;
        return owner.tracked_now_.contains(path) && !fs::is_directory(path, absent) ? std::nullopt : link_on_disk(path);
    }
    Entry& entry = next->second;
    if (next->first != path || entry.kind != Kind::link) {
        return std::nullopt;
    }
    if (!entry.target) {
        entry.target = ask_git(owner.repository_, {"cat-file", "blob", entry.object});
    }
    return entry.target;
}

GitRevision::Place GitRevision::follow(const fs::path& path) {
    const fs::path real = real_path(path);
    return {owner_of(real), real};
}

bool GitRevision::has(const fs::path& file) {
    const Place place = follow(file);
    return place.owner.entries_.contains(place.path);
}

fs::path GitRevision::copy_out(const fs::path& path, const Entry& entry) {
    if (const auto known = copied_.find(path); known != copied_.end()) {
        return known->second;
    }
    const fs::path relative = path.lexically_relative(repository_);
    // The filters turn a Git LFS pointer into its data, as a checkout would.
    const std::string contents =
        ask_git(repository_, {"cat-file", "--filters", "--path=" + relative.string(), entry.object});
    const fs::path copy = copies_.path() / relative;
    fs::create_directories(copy.parent_path());
    write_file(copy, contents);
    if (entry.kind == Kind::program) {
        fs::permissions(copy, fs::perms::owner_exec, fs::perm_options::add);
    }
    // A script that has not changed runs from its own folder, where the modules that it imports are.
    std::error_code absent;
    const bool unchanged = fs::file_size(path, absent) == contents.size() && read_file(path) == contents;
    return copied_[path] = unchanged ? path : copy;
}

fs::path GitRevision::locate(const fs::path& file) {
    const auto [owner, path] = follow(file);
    if (const auto found = owner.entries_.find(path); found != owner.entries_.end()) {
        return owner.copy_out(path, found->second);
    }
    // A header added since the commit must not shadow the one that the commit found later on the include path.
    return owner.tracked_now_.contains(path) ? owner.copies_.path() / path.lexically_relative(owner.repository_) : path;
}

std::set<fs::path> GitRevision::names_in(const fs::path& folder) {
    const std::map<fs::path, Entry>& entries = owner_of(folder / "any file").entries_;
    std::set<fs::path> names;
    for (auto entry = entries.upper_bound(folder); entry != entries.end(); ++entry) {
        const std::optional<fs::path> name = name_below(folder, entry->first);
        if (!name) {
            break;
        }
        names.insert(*name);
    }
    return names;
}

} // namespace gputune::gate
