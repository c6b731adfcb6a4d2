#include "tuner/engine/select/catalogue.hpp"

#include "profiler/base/error.hpp"
#include "profiler/base/text.hpp"
#include "profiler/job/source_text.hpp"
#include "tuner/engine/select/lock_file.hpp"

#include <nlohmann/json.hpp>
#include <unistd.h>

#include <algorithm>
#include <set>

namespace gputune {
namespace {

/// A placeholder that matches no context's source hash.
constexpr const char* edited_source = "edited";

} // namespace

Hash hash_of_meaning(std::string_view text, bool is_job) {
    text = without_byte_order_mark(text);
    if (!is_job) {
        return hash_of_tokens(text);
    }
    Hasher hasher;
    for (std::string_view line : split_lines(text)) {
        // After a quote, a '#' may be part of a string.
        if (const std::size_t comment = line.starts_with('#') ? 0 : line.find(" #");
            comment < line.find_first_of("'\"")) {
            line = line.substr(0, comment);
        }
        if (!trim(line).empty()) {
            hasher.add(line.substr(0, line.find_last_not_of(" \t\r") + 1));
        }
    }
    return hasher.finish();
}

FileChecker::State FileChecker::state_of(const Config& files, const fs::path& folder) {
    State worst = State::same;
    for (const Setting& file : files) {
        const fs::path path = folder / file.name;
        const std::string hash = to_string(file.value);
        const auto [state, is_new] = states_.try_emplace(path.string() + hash, State::elsewhere);
        if (is_new && ::access(path.c_str(), R_OK) == 0) {
            const std::string text = read_file(path);
            const bool same =
                hash.starts_with(hash_bytes(text)) || hash.ends_with(hash_of_meaning(text, &file == files.data()));
            state->second = same ? State::same : State::edited;
        }
        worst = std::max(worst, state->second);
    }
    return worst;
}

Query recorded_query(const Store& store, const StoredContext& stored, FileChecker& checker) {
    Query query{stored.context};
    const std::vector<JobVersion> versions = job_versions(store, stored.id);
    if (!versions.empty()) {
        const auto state_of = [&](const JobVersion& version) { return checker.state_of(version.files); };
        const auto here = std::ranges::find(versions, FileChecker::State::same, state_of);
        const JobVersion& version = here != versions.end() ? *here : versions.front();
        query.context.fingerprint = version.fingerprint;
        query.context.source = state_of(version) == FileChecker::State::edited ? edited_source : version.source;
        query.outline = outline_from_json(Json::parse(version.outline));
    }
    return query;
}

Catalogue::Catalogue(const fs::path& file, const std::string& name)
    : name_(name), why_empty_(fmt::format("{} has no winner for '{}'", file.string(), name)) {
    ending_of(file) == ".lock" ? read_lock_file(file) : read_store(file);
    // A job with exactly this name takes precedence over jobs that run a kernel of this name.
    if (jobs_.contains(name)) {
        std::erase_if(jobs_, [&](const auto& job) { return job.first != name; });
    }
    std::erase_if(jobs_, [](const auto& job) { return job.second.winners.empty(); });
}

void Catalogue::read_store(const fs::path& path) {
    const std::optional<Store> store = Store::open_to_read(path);
    if (!store) {
        why_empty_ = "there is no store at " + path.string();
        return;
    }
    FileChecker checker;
    std::set<std::string> seen;
    const std::vector<StoredContext> contexts = recent_contexts(*store, name_, most_contexts_considered);
    for (const StoredContext& stored : contexts) {
        const Context& context = stored.context;
        if (seen.insert(fmt::format("{}\n{}\n{}", context.job, to_string(context.constants), context.device.name))
                .second) {
            jobs_[context.job].queries.push_back(recorded_query(*store, stored, checker));
        }
    }
    for (auto stored = contexts.rbegin(); stored != contexts.rend(); ++stored) {
        std::ranges::move(stored_winners(*store, *stored), std::back_inserter(jobs_[stored->context.job].winners));
    }
}

void Catalogue::read_lock_file(const fs::path& path) {
    const Lock lock = read_lock(path);
    if (!is_named({.job = lock.job, .kernels = lock.kernels}, name_)) {
        return;
    }
    const bool edited = FileChecker().state_of(lock.files, path.parent_path()) == FileChecker::State::edited;
    Known& job = jobs_[lock.job] = {lock.winners()};
    for (const LockEntry& entry : lock.entries) {
        Context& context = job.queries.emplace_back(Query{entry.winner.context, entry.outline}).context;
        context.source = edited ? edited_source : context.source;
        context.fingerprint = entry.stale ? "" : context.fingerprint;
    }
}

/// The same job at another size, or on another device. Nothing if `size` names a constant that the job lacks.
std::optional<Query> Catalogue::moved(Query query, const AskedDevice& device, const Config& size) const {
    Context& context = query.context;
    if (std::ranges::any_of(
            size, [&](const Setting& given) { return find_setting(context.constants, given.name) == nullptr; })) {
        return std::nullopt;
    }
    if (context.device.name != device.name) {
        const std::vector<Query>& tuned = jobs_.at(context.job).queries;
        const auto same =
            std::ranges::find(tuned, device.name, [](const Query& one) { return one.context.device.name; });
        context.device = same != tuned.end()
                             ? same->context.device
                             : device.limits.value_or(untuned_device(device.name, device.kind, context.device));
        context.fingerprint.clear();
    }
    std::vector<NamedExpression> formulas;
    for (const Setting& constant : context.constants) {
        const Value* given = find_setting(size, constant.name);
        const auto derived = std::ranges::find(query.outline.derived, constant.name, &NamedExpression::name);
        formulas.push_back(
            given == nullptr && derived != query.outline.derived.end()
                ? *derived
                : NamedExpression{constant.name, Expression::constant(given != nullptr ? *given : constant.value)});
    }
    Scope scope = device_scope(context.device);
    const Config tuned_size = std::exchange(context.constants, evaluate_constants(formulas, scope));
    if (size_distance(tuned_size, context.constants) > 0) {
        context.fingerprint.clear();
    }
    return query;
}

Winner Catalogue::find(const AskedDevice& device, const Config& size, bool nearest) const {
    if (jobs_.empty()) {
        throw NegativeAnswer("{}", why_empty_);
    }
    struct Answer {
        std::optional<Winner> winner;
        Context wanted;
    };
    std::vector<Answer> answers;
    std::set<std::string> asked;
    for (const auto& [job, known] : jobs_) {
        for (const Query& tuned : known.queries) {
            const std::optional<Query> query = moved(tuned, device, size);
            if (query && asked.insert(job + query->context.fingerprint + to_string(query->context.constants)).second) {
                answers.push_back({choose(known.winners, *query), query->context});
            }
        }
    }
    if (answers.empty()) {
        throw InputError("'{}' names a constant that '{}' lacks; it was tuned with '{}'", to_string(size), name_,
                         to_string(jobs_.begin()->second.queries.front().context.constants));
    }
    std::ranges::stable_sort(answers, {}, [](const Answer& answer) {
        return std::tuple(!answer.winner, !is_exact(answer.winner),
                          answer.winner ? context_distance(answer.winner->context, answer.wanted) : ContextDistance());
    });
    auto& [winner, wanted] = answers.front();
    if (answers.size() > 1 && is_exact(answers[1].winner)) {
        if (const Context& other = answers[1].wanted; !nearest) {
            throw NegativeAnswer("'{}' may mean {} ({}) or {} ({}); name the job and more of its constants", name_,
                                 wanted.job, to_string(wanted.constants), other.job, to_string(other.constants));
        }
        winner->match = Match::other_size;
    }
    if (winner && !nearest && wanted.source == edited_source) {
        throw NegativeAnswer(
            "the best of {} is stale: the job, the source or a header has changed since gputune last read it",
            title_of(wanted));
    }
    if (!winner || (!nearest && !is_exact(winner))) {
        throw NegativeAnswer("{}", describe_match(winner, wanted));
    }
    return *winner;
}

} // namespace gputune
