#include "db/winners.hpp"

#include "db/connection.hpp"
#include "db/encoding.hpp"

#include <algorithm>

namespace gputune {
namespace {

Interval read_interval(const ResultRow& row, int first) {
    const auto bound = [&](int column) { return row.number(row.is_null(column) ? first : column); };
    return {row.number(first), bound(first + 1), bound(first + 2)};
}

/// `rest` is the SQL that follows "WHERE".
std::vector<Winner> select_winners(const Store& store, const Context& context, const std::string& rest,
                                   Connection::Cells cells) {
    std::vector<Winner> winners;
    store.connection().query(
        "SELECT config, time_ms, time_low_ms, time_high_ms, score, steps, speedup, speedup_low, speedup_high, "
        "default_config, default_ms, ties, parameters, job_default, git_commit, ended, weakly_verified "
        "FROM runs JOIN winners w ON run_id = id WHERE " +
            rest,
        cells, [&](const ResultRow& row) {
            const auto config_in = [&](int column) {
                return row.is_null(column) ? std::nullopt : std::optional(decode_config(row.view(column)));
            };
            Winner& winner = winners.emplace_back(
                Winner{{decode_config(row.view(0)), read_interval(row, 1), row.number(4), 0, decode_steps(row.view(5)),
                        row.is_null(6) ? std::nullopt : std::optional(read_interval(row, 6))},
                       config_in(9),
                       row.is_null(10) ? std::nullopt : std::optional(row.number(10)),
                       {},
                       context,
                       decode_parameters(row.view(12)),
                       config_in(13),
                       row.text(14),
                       row.text(15),
                       row.integer(16) != 0});
            if (!winner.job_default && winner.default_config) {
                // Before 0.3.0 only the raced default was kept. That is the job's, but where --set left one value.
                std::erase_if(winner.job_default.emplace(*winner.default_config), [&](const Setting& setting) {
                    const auto searched = std::ranges::find(winner.searched, setting.name, &Parameter::name);
                    return searched == winner.searched.end() || searched->values.size() == 1;
                });
            }
            for (Config& tie : decode_configs(row.view(11))) {
                winner.ties.push_back({std::move(tie)});
            }
        });
    return winners;
}

} // namespace

std::vector<Winner> stored_winners(const Store& store, const StoredContext& stored) {
    return select_winners(store, stored.context,
                          "context_id = ?1 AND (SELECT total(1 + (t.status = 'wrong')) FROM runs later CROSS JOIN "
                          "trials t ON t.run_id = later.id "
                          "WHERE later.context_id = ?1 AND later.id > w.run_id AND t.status <> 'ok' AND t.config = "
                          "w.config) < 2 ORDER BY id",
                          {stored.id});
}

std::optional<std::string> why_wrong(const Store& store, const Winner& winner) {
    std::optional<std::string> reason;
    store.connection().query(
        "SELECT reason FROM runs r CROSS JOIN trials ON run_id = r.id WHERE context_id = ? AND status <> 'ok' "
        "AND status = 'wrong' AND config = ? AND job_default = ? LIMIT 1",
        {find_context(store, winner.context).value_or(0), encode(winner.config),
         encode(winner.job_default.value_or(Config{}))},
        [&](const ResultRow& row) { reason = row.text(0); });
    return reason;
}

std::vector<Winner> winner_history(const Store& store, const StoredContext& stored, std::size_t most) {
    return select_winners(store, stored.context,
                          "id IN (SELECT max(run_id) AS latest FROM all_winners "
                          "WHERE job = ? AND device = ? AND constants = (SELECT constants FROM contexts WHERE id = ?) "
                          "GROUP BY context_id, git_commit ORDER BY latest DESC LIMIT ?) ORDER BY id",
                          {stored.context.job, stored.context.device.name, stored.id, static_cast<std::int64_t>(most)});
}

std::vector<JobVersion> job_versions(const Store& store, RowId context) {
    std::vector<JobVersion> versions;
    store.connection().query(
        "SELECT files, v.fingerprint, v.source, outline FROM contexts c "
        "CROSS JOIN job_versions v USING (job, constants, device_id) WHERE c.id = ? ORDER BY v.id DESC",
        {context}, [&](const ResultRow& row) {
            versions.push_back({decode_config(row.view(0)), row.text(1), row.text(2), row.text(3)});
        });
    return versions;
}

void save_job_versions(const Store& store, const std::vector<SeenVersion>& versions) {
    Connection& connection = store.connection();
    connection.transaction([&] {
        for (const auto& [stored, context, version] : versions) {
            adopt_hashes(store, context);
            connection.execute(
                "REPLACE INTO job_versions (job, constants, device_id, files, fingerprint, source, outline) "
                "SELECT job, constants, device_id, ?, ?, ?, ? FROM contexts WHERE id = ?",
                {encode(version.files), version.fingerprint, version.source, version.outline, stored});
            // Keep a few versions, so that switching back to another branch works without running a command first.
            connection.execute(
                "DELETE FROM job_versions WHERE id IN (SELECT v.id FROM contexts c CROSS JOIN job_versions v "
                "USING (job, constants, device_id) WHERE c.id = ? ORDER BY v.id DESC LIMIT -1 OFFSET 8)",
                {stored});
        }
    });
}

Match match_of(const Context& stored, const Context& wanted) {
    if (stored.source != wanted.source && (wanted.verbatim_source.empty() || stored.source != wanted.verbatim_source)) {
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
    return stored.fingerprint == wanted.fingerprint || stored.fingerprint == wanted.verbatim_fingerprint ? Match::exact
                                                                                                         : Match::stale;
}

ContextDistance context_distance(const Context& stored, const Context& wanted) {
    return {stored.device.name != wanted.device.name, stored.device.kind != wanted.device.kind,
            size_distance(stored.constants, wanted.constants), match_of(stored, wanted)};
}

} // namespace gputune
