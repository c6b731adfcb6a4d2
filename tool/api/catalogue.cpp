#include "tool/api/catalogue.hpp"

#include "profiler/base/error.hpp"
#include "profiler/base/text.hpp"
#include "profiler/job/bound_job.hpp"

#include <algorithm>

namespace gputune {
namespace {

bool passes_constraints(const Answer& answer, const Context& wanted) {
    Scope scope = device_scope(wanted.device);
    scope.add(wanted.constants).add(answer.winner.config);
    return std::ranges::all_of(answer.constraints, [&](const std::string& text) {
        return Expression(text, "a constraint of " + answer.context.job).truth(scope);
    });
}

gputune_launch launch_of(const StepFacts& step) {
    gputune_launch launch{.shared_bytes = static_cast<std::uint32_t>(step.dynamic_shared)};
    std::ranges::copy(step.grid, std::begin(launch.grid));
    std::ranges::copy(step.block, std::begin(launch.block));
    return launch;
}

/// The constants with those of `size` changed. Nothing if it names one that is not among them.
std::optional<Config> resized(Config constants, const Config& size) {
    for (const Setting& given : size) {
        const auto constant = std::ranges::find(constants, given.name, &Setting::name);
        if (constant == constants.end()) {
            return std::nullopt;
        }
        constant->value = given.value;
    }
    return constants;
}

} // namespace

Catalogue::Catalogue(const std::filesystem::path& store, std::string kernel) : kernel_(std::move(kernel)) {
    const std::optional<Store> opened = Store::open_to_read(store);
    if (!opened) {
        why_empty_ = "there is no store at " + store.string();
        return;
    }
    why_empty_ = fmt::format("{} has no winner for '{}'", store.string(), kernel_);
    // A program has no job file to compare with, so the version of the source that was tuned last is taken for its own.
    std::map<std::string, std::optional<Hash>> present_source;
    for (const StoredContext& stored : current_contexts(*opened, kernel_)) {
        const auto [present, is_latest] = present_source.try_emplace(stored.context.job);
        if (is_latest && !sources_edited(*opened, stored.id)) {
            present->second = stored.context.source;
        }
        if (std::optional<Answer> answer = standing_answer(*opened, stored)) {
            entries_.push_back({std::move(*answer), present->second != stored.context.source});
        }
    }
    // A job of that very name is what the caller means, whichever others run a kernel of the same name.
    if (present_source.contains(kernel_)) {
        std::erase_if(entries_, [&](const Entry& entry) { return entry.answer.context.job != kernel_; });
    }
}

std::vector<Catalogue::Candidate> Catalogue::nearest_first(const std::string& device, const Config& size) {
    const auto seen =
        std::ranges::find(entries_, device, [](const Entry& entry) { return entry.answer.context.device.name; });
    std::vector<Candidate> candidates;
    for (Entry& entry : entries_) {
        const Context& stored = entry.answer.context;
        if (std::optional<Config> constants = resized(stored.constants, size)) {
            Context wanted = stored;
            wanted.constants = std::move(*constants);
            wanted.source = entry.stale ? "edited" : stored.source;
            if (stored.device.name != device) {
                wanted.device = seen != entries_.end() ? seen->answer.context.device : stored.device;
                wanted.device.name = device;
            }
            const Remoteness distance = remoteness(stored, wanted);
            candidates.push_back({&entry, std::move(wanted), distance});
        }
    }
    std::ranges::stable_sort(candidates, {}, &Candidate::remoteness);
    return candidates;
}

Found Catalogue::find(const std::string& device, const Config& size, bool nearest) {
    if (entries_.empty()) {
        return {.why_not = why_empty_};
    }
    const std::vector<Candidate> candidates = nearest_first(device, size);
    if (candidates.empty()) {
        throw InputError("'{}' names a constant that '{}' lacks; it was tuned with '{}'", to_string(size), kernel_,
                         to_string(entries_.front().answer.context.constants));
    }
    const auto match = [](const Candidate& candidate) { return std::get<Match>(candidate.remoteness); };
    const Context& first = candidates.front().entry->answer.context;
    const bool ambiguous = candidates.size() > 1 && match(candidates[1]) == Match::exact;
    if (match(candidates.front()) == Match::exact && !ambiguous) {
        return {config_of(*candidates.front().entry, Match::exact)};
    }
    if (!nearest && ambiguous) {
        const Context& second = candidates[1].entry->answer.context;
        return {.why_not =
                    fmt::format("'{}' may mean {} ({}) or {} ({}); name the job and more of its constants", kernel_,
                                first.job, to_string(first.constants), second.job, to_string(second.constants))};
    }
    if (!nearest) {
        return {.why_not = fmt::format("the best of '{}' {}", kernel_,
                                       explain_match(match(candidates.front()), first, candidates.front().wanted))};
    }
    for (const Candidate& candidate : candidates) {
        if (passes_constraints(candidate.entry->answer, candidate.wanted)) {
            return {config_of(*candidate.entry, std::max(match(candidate), Match::other_size))};
        }
    }
    return {.why_not = fmt::format("no winner of '{}' passes its constraints with '{}'", kernel_, to_string(size))};
}

const gputune_config* Catalogue::config_of(Entry& entry, Match match) {
    const Winner& winner = entry.answer.winner;
    const auto [slot, is_new] = entry.configs.try_emplace(match);
    if (gputune_config& config = slot->second; is_new) {
        config = {winner.config, {{"", to_string(winner.config)}}, match, winner.time_ms.value};
        for (const Setting& setting : winner.config) {
            config.texts[setting.name] = to_string(setting.value);
        }
        if (match == Match::exact) {
            std::ranges::transform(winner.steps, std::back_inserter(config.launches), launch_of);
        }
    }
    return &slot->second;
}

} // namespace gputune
