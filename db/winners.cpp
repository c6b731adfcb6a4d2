#include "db/winners.hpp"

#include "db/connection.hpp"
#include "db/encoding.hpp"
#include "profiler/base/files.hpp"

#include <unistd.h>

#include <algorithm>

namespace gputune {
namespace {

Estimate read_estimate(const ResultRow& row, int first) {
    const auto bound = [&](int column) { return row.number(row.is_null(column) ? first : column); };
    return {row.number(first), bound(first + 1), bound(first + 2)};
}

Answer load_answer(const Store& store, const Context& context, RowId run) {
    Answer answer{context};
    store.connection().query(
        "SELECT config, time_ms, time_low_ms, time_high_ms, score, steps, default_config, default_ms, speedup, "
        "speedup_low, speedup_high, ties, constraints, git_commit, ended, weakly_verified "
        "FROM winners JOIN runs ON id = run_id WHERE run_id = ?",
        {run}, [&](const ResultRow& row) {
            Winner& winner = answer.winner;
            winner = {decode_config(row.view(0)), read_estimate(row, 1), row.number(4), decode_steps(row.view(5))};
            if (!row.is_null(6)) {
                winner.default_config = decode_config(row.view(6));
            }
            if (!row.is_null(7)) {
                winner.default_ms = row.number(7);
            }
            if (!row.is_null(8)) {
                winner.speedup = read_estimate(row, 8);
            }
            winner.ties = decode_configs(row.view(11));
            answer.constraints = decode_words(row.view(12));
            answer.commit = row.text(13);
            answer.ended = row.text(14);
            answer.weakly_verified = row.integer(15) != 0;
        });
    return answer;
}

bool is_among(const Config& config, const std::vector<Parameter>& parameters) {
    return std::ranges::all_of(parameters, [&](const Parameter& parameter) {
        const Value* value = find_setting(config, parameter.name);
        return value == nullptr || std::ranges::count(parameter.values, *value) != 0;
    });
}

bool is_discredited(const Store& store, RowId context, RowId run, std::string_view config) {
    int failures = 0;
    store.connection().query("SELECT status FROM runs r CROSS JOIN trials t ON t.run_id = r.id "
                             "WHERE context_id = ? AND r.id > ? AND status <> 'ok' AND config = ?",
                             {context, run, config},
                             [&](const ResultRow& row) { failures += row.view(0) == name_of(Status::wrong) ? 2 : 1; });
    return failures >= 2;
}

} // namespace

std::optional<Answer> standing_answer(const Store& store, const StoredContext& stored, const ConfigTest& allowed) {
    std::optional<RowId> standing;
    Config standing_config;
    double standing_score = 0;
    bool standing_is_weak = false;
    store.connection().query(
        "SELECT id, config, score, parameters, weakly_verified FROM runs JOIN winners ON run_id = id "
        "WHERE context_id = ? ORDER BY id",
        {stored.id}, [&](const ResultRow& row) {
            Config config = decode_config(row.view(1));
            const bool replaces = !standing || (standing_is_weak && row.integer(4) == 0) ||
                                  row.number(2) < standing_score ||
                                  is_among(standing_config, decode_parameters(row.view(3)));
            if (replaces && (!allowed || allowed(config)) &&
                !is_discredited(store, stored.id, row.integer(0), row.view(1))) {
                standing = row.integer(0);
                standing_config = std::move(config);
                standing_score = row.number(2);
                standing_is_weak = row.integer(4) != 0;
            }
        });
    return standing ? std::optional(load_answer(store, stored.context, *standing)) : std::nullopt;
}

std::optional<Winner> stored_winner(const Store& store, const Context& context) {
    const std::optional<RowId> id = find_context(store, context);
    std::optional<Answer> answer = id ? standing_answer(store, {*id, context}) : std::nullopt;
    return answer ? std::optional(std::move(answer->winner)) : std::nullopt;
}

bool sources_edited(const Store& store, RowId context) {
    Config files;
    store.connection().query("SELECT files FROM runs WHERE context_id = ? ORDER BY id DESC LIMIT 1", {context},
                             [&](const ResultRow& row) { files = decode_config(row.view(0)); });
    return std::ranges::any_of(files, [](const Setting& file) {
        return ::access(file.name.c_str(), R_OK) == 0 && Value(hash_bytes(read_file(file.name))) != file.value;
    });
}

Match match_of(const Context& stored, const Context& wanted) {
    if (stored.source != wanted.source) {
        return Match::stale;
    }
    if (stored.device.name != wanted.device.name) {
        return Match::other_device;
    }
    if (!same_setup(stored.device, wanted.device)) {
        return Match::stale;
    }
    if (size_distance(stored.constants, wanted.constants) > 0) {
        return Match::other_size;
    }
    return stored.fingerprint == wanted.fingerprint ? Match::exact : Match::stale;
}

std::string explain_match(Match match, const Context& stored, const Context& wanted) {
    if (match == Match::other_size) {
        return "was tuned at another size (" + to_string(stored.constants) + ")";
    }
    if (match == Match::other_device) {
        return "was tuned on another device (" + stored.device.name + ")";
    }
    if (match == Match::exact) {
        return "was tuned for just this";
    }
    if (stored.source != wanted.source) {
        return "is stale: the source or a header has changed";
    }
    if (!same_setup(stored.device, wanted.device)) {
        return "is stale: it was tuned with " + stored.device.compiler + ", driver " + stored.device.driver +
               " and timer " + stored.device.timer;
    }
    return "is stale: the job has changed";
}

Remoteness remoteness(const Context& stored, const Context& wanted) {
    return {stored.device.name != wanted.device.name, stored.device.kind != wanted.device.kind,
            size_distance(stored.constants, wanted.constants), match_of(stored, wanted)};
}

} // namespace gputune
