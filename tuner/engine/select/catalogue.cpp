#include "tuner/engine/select/catalogue.hpp"

#include "profiler/base/error.hpp"
#include "profiler/base/text.hpp"
#include "profiler/job/source_text.hpp"
#include "tuner/engine/select/lock_file.hpp"

#include <nlohmann/json.hpp>
#include <unistd.h>

#include <algorithm>
#include <fstream>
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
    for (const std::string_view line : split_lines(text)) {
        std::size_t end = 0;
        for (char quote = 0; end < line.size() && (quote != 0 || line[end] != '#' || (end > 0 && line[end - 1] != ' '));
             ++end) {
            const bool toggles =
                quote == 0 ? line[end] == '"' || line[end] == '\'' : line[end] == quote && line[end - 1] != '\\';
            quote = !toggles ? quote : quote == 0 ? line[end] : '\0';
        }
        if (const std::string_view code = line.substr(0, end); !trim(code).empty()) {
            hasher.add(code.substr(0, code.find_last_not_of(" \t\r") + 1));
        }
    }
    return hasher.finish();
}

std::string hash_of_data(const fs::path& file) {
    std::string start(std::min<std::uintmax_t>(fs::file_size(file), std::size_t{1} << 20U), '\0');
    std::ifstream(file).read(start.data(), std::ssize(start));
    return std::string(data_hash_mark) + Hasher().add(start).add(std::to_string(fs::file_size(file))).finish();
}

fs::path FileChecker::locate(const std::string& recorded) const {
    const std::size_t mark = recorded.find("/./");
    const fs::path moved = folder_ / (mark == std::string::npos ? recorded : recorded.substr(mark + 3));
    return mark == std::string::npos || ::access(moved.c_str(), R_OK) == 0 ? moved : fs::path(recorded);
}

FileChecker::State FileChecker::state_of(const Config& files) {
    State worst = State::same;
    for (const Setting& file : files) {
        const std::string hash = to_string(file.value);
        const auto [state, is_new] = states_.try_emplace(file.name + hash, State::elsewhere);
        if (const fs::path path = is_new ? locate(file.name) : ""; ::access(path.c_str(), R_OK) == 0) {
            const bool is_data = hash.starts_with(data_hash_mark);
            const std::string text = is_data ? "" : read_file(path);
            const bool same = is_data ? hash == hash_of_data(path)
                                      : hash.starts_with(hash_bytes(text)) ||
                                            hash.ends_with(hash_of_meaning(text, &file == files.data()));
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
    FileChecker checker(store->folder());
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
    const bool edited = FileChecker(path.parent_path()).state_of(lock.files) == FileChecker::State::edited;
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
    const bool is_other_device = context.device.name != device.name;
    if (is_other_device) {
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
        // One that follows only the device may have been given by --set, so it stays as it was tuned there.
        const bool follows =
            derived != query.outline.derived.end() &&
            (is_other_device || std::ranges::any_of(derived->value.names(), [&](const std::string& name) {
                 return find_setting(context.constants, name) != nullptr;
             }));
        formulas.push_back(
            given == nullptr && follows
                ? *derived
                : NamedExpression{constant.name, Expression::constant(given != nullptr ? *given : constant.value)});
    }
    Scope scope = device_scope(context.device);
    const Config tuned_size = std::exchange(context.constants, evaluate_constants(formulas, scope));
    if (size_distance(tuned_size, context.constants) > 0) {
        context.fingerprint.clear();
        context.case_name.clear();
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
        std::string why_not;
    };
    std::vector<Answer> answers;
    std::set<std::string> asked;
    for (const auto& [job, known] : jobs_) {
        for (const Query& tuned : known.queries) {
            const std::optional<Query> query = moved(tuned, device, size);
            if (query && asked.insert(job + query->context.fingerprint + to_string(query->context.constants)).second) {
                Answer& answer = answers.emplace_back(Answer{.wanted = query->context});
                answer.winner = choose(known.winners, *query, &answer.why_not);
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
    auto& [winner, wanted, why_not] = answers.front();
    if (answers.size() > 1 && is_exact(answers[1].winner)) {
        if (const Context& other = answers[1].wanted; !nearest) {
            throw NegativeAnswer("'{}' may mean {} ({}) or {} ({}); name the job and more of its constants", name_,
                                 wanted.job, to_string(wanted.constants), other.job, to_string(other.constants));
        }
        winner->match = Match::other_size;
    }
    if (winner && !nearest && wanted.source == edited_source) {
        throw NegativeAnswer("the best of {} may be stale: the job or one of its files has changed; run gputune best "
                             "to find out, with --lock for a lock file",
                             title_of(wanted));
    }
    if (!winner || (!nearest && !is_exact(winner))) {
        throw NegativeAnswer("{}", why_not.empty() ? describe_match(winner, wanted) : why_not);
    }
    return *winner;
}

} // namespace gputune
