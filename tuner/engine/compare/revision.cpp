#include "tuner/engine/compare/revision.hpp"

#include "db/baselines.hpp"
#include "profiler/base/files.hpp"
#include "profiler/base/text.hpp"
#include "tuner/engine/compare/git_revision.hpp"
#include "tuner/engine/job_case.hpp"

#include "profiler/base/error.hpp"
#include <nlohmann/json.hpp>

namespace gputune::gate {
namespace {

fs::path follow_at_most(int& links_left, const fs::path& path, const LinkReader& link_at) {
    fs::path reached;
    for (const fs::path& part : path) {
        if (part == "..") {
            reached = reached.parent_path();
        } else if (part != "." && !part.empty()) {
            const std::optional<fs::path> target = link_at(reached / part);
            if (target && --links_left < 0) {
                throw InputError("{} is a loop of links", (reached / part).string());
            }
            reached = target ? follow_at_most(links_left, reached / *target, link_at) : reached / part;
        }
    }
    return reached;
}

/// Saved paths are relative to this folder, so that a store can be moved to another checkout.
fs::path root_of_saved_paths(const fs::path& folder, const fs::path& store_path) {
    return repository_of(folder).value_or(fs::weakly_canonical(fs::absolute(store_path).parent_path()));
}

/// A job in a submodule must not make the jobs of the enclosing repository look new.
std::optional<fs::path> outermost_repository(const std::vector<fs::path>& places, std::string& why_not) {
    const auto holds = [](const fs::path& folder, const fs::path& path) {
        return *path.lexically_relative(folder).begin() != "..";
    };
    std::optional<fs::path> repository = repository_of(places.front(), &why_not);
    for (const fs::path& place : places) {
        const auto other = repository && !holds(*repository, place) ? repository_of(place) : std::nullopt;
        repository = other && holds(*other, *repository) ? other : repository;
    }
    return repository;
}

class SavedRevision : public Revision {
public:
    SavedRevision(const BaselineRecord& record, const fs::path& root)
        : title_(fmt::format("the saved baseline '{}'", record.name)) {
        for (const auto& [name, contents] : record.files) {
            const fs::path file = (root / name).lexically_normal();
            files_.insert(file);
            const fs::path copy = copy_of(file);
            fs::create_directories(copy.parent_path());
            write_file(copy, contents);
            // Any of these files may be the program that `prepare` runs.
            fs::permissions(copy, fs::perms::owner_exec, fs::perm_options::add);
        }
        for (const std::string& name : record.jobs) {
            jobs_.push_back((root / name).lexically_normal());
        }
        if (const Json details = Json::parse(record.details); details.contains("links")) {
            links_.emplace();
            for (const auto& [link, target] : details["links"].get<std::map<std::string, std::string>>()) {
                links_->emplace(root / link, root / target);
            }
        }
    }

    [[nodiscard]] std::string title() const override { return title_; }
    bool has(const fs::path& file) override { return files_.contains(file); }
    std::optional<fs::path> link_at(const fs::path& path) override {
        if (!links_) {
            return link_on_disk(path);
        }
        return links_->contains(path) ? std::optional(links_->at(path)) : std::nullopt;
    }
    fs::path locate(const fs::path& file) override { return copy_of(file); }
    std::set<fs::path> names_in(const fs::path& folder) override {
        std::set<fs::path> names;
        const auto add = [&](const fs::path& path) {
            const std::optional<fs::path> name = name_below(folder, path);
            if (name) {
                names.insert(*name);
            }
            return name.has_value();
        };
        // A folder's contents sort directly after it.
        for (auto file = files_.upper_bound(folder); file != files_.end() && add(*file);) {
            ++file;
        }
        for (const auto& [link, target] : links_.value_or(FolderLinks{})) {
            add(link);
        }
        return names;
    }
    [[nodiscard]] std::vector<fs::path> jobs() const override { return jobs_; }

private:
    [[nodiscard]] fs::path copy_of(const fs::path& file) const { return copies_.path() / file.relative_path(); }

    std::string title_;
    std::set<fs::path> files_;
    std::vector<fs::path> jobs_;
    std::optional<FolderLinks> links_; ///< Nothing if the record does not say.
    TemporaryDirectory copies_{swept_cache_directory("scratch")};
};

} // namespace

std::optional<fs::path> link_on_disk(const fs::path& path) {
    std::error_code no_link;
    const fs::path target = fs::read_symlink(path, no_link);
    return no_link ? std::nullopt : std::optional(target);
}

fs::path follow_links(const fs::path& path, const LinkReader& link_at) {
    int as_many_as_linux_follows = 40;
    return follow_at_most(as_many_as_linux_follows, path, link_at);
}

Locator noting_links(FolderLinks& seen) {
    const auto link_at = [&seen](const fs::path& path) {
        return link_on_disk(path) ? std::optional(seen[path] = follow_links(path, link_on_disk)) : std::nullopt;
    };
    return {.folder = [link_at](const fs::path& folder) { return follow_links(folder, link_at); }};
}

std::optional<fs::path> name_below(const fs::path& folder, const fs::path& path) {
    const auto [in_folder, in_path] = std::ranges::mismatch(folder, path);
    return in_folder == folder.end() && in_path != path.end() ? std::optional(*in_path) : std::nullopt;
}

fs::path Revision::real_path(const fs::path& path) {
    return follow_links(path, [this](const fs::path& part) { return link_at(part); });
}

Locator Revision::locator() {
    return {.file = [this](const fs::path& file) { return locate(file); },
            .folder = [this](const fs::path& folder) { return real_path(folder); }};
}

std::unique_ptr<Revision> open_revision(const std::string& name, const std::vector<fs::path>& places,
                                        const fs::path& store_path) {
    const fs::path& folder = places.front();
    const std::optional<Store> store = Store::open_to_read(store_path);
    if (const auto saved = store ? stored_baseline(*store, name) : std::nullopt) {
        return std::make_unique<SavedRevision>(*saved, root_of_saved_paths(folder, store_path));
    }
    std::string why_not;
    if (const std::optional<fs::path> repository = outermost_repository(places, why_not)) {
        try {
            return std::make_unique<GitRevision>(*repository, name);
        } catch (const InputError& error) {
            why_not = error.what();
        }
    } else {
        why_not = fmt::format("git cannot be asked about {} ({})", folder.string(), why_not);
    }
    throw InputError("there is no baseline '{}': {}, and `check --save` has put none of that name in {}{}", name,
                     why_not, store_path.string(), store ? spelling_hint(name, baseline_names(*store)) : "");
}

void save_revision(const std::string& name, const Snapshot& snapshot, const fs::path& place,
                   const fs::path& store_path) {
    const auto& [jobs, files, links] = snapshot;
    const fs::path root = root_of_saved_paths(place, store_path);
    const auto saved_name = [&](const fs::path& file) {
        const fs::path relative = file.lexically_relative(root);
        return (*relative.begin() == ".." ? file : relative).string();
    };
    BaselineRecord record{.name = name, .commit = git_commit_of(jobs.front())};
    for (const fs::path& job : jobs) {
        record.jobs.push_back(saved_name(job));
    }
    for (const fs::path& file : files) {
        record.files.emplace(saved_name(file), read_file(file));
    }
    Json saved_links = Json::object();
    for (const auto& [link, target] : links) {
        saved_links[saved_name(link)] = saved_name(target);
    }
    record.details = json_text({{"links", saved_links}});
    save_baseline(Store::open_to_write(store_path), record);
}

} // namespace gputune::gate
