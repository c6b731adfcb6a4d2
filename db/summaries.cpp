#include "db/summaries.hpp"

#include "db/connection.hpp"
#include "db/encoding.hpp"

#include <fmt/core.h>

namespace gputune {
namespace {

std::vector<RunRecord> select_runs(const Store& store, const std::string& rest, Connection::Cells cells) {
    std::vector<RunRecord> runs;
    store.connection().query(
        "SELECT id, context_id, started, stop, git_commit, strategy, space, parameters FROM runs " + rest, cells,
        [&](const ResultRow& row) {
            runs.push_back({row.integer(0), row.integer(1), row.text(2), row.text(3), row.text(4), row.text(5),
                            row.number(6), decode_parameters(row.view(7))});
        });
    return runs;
}

} // namespace

RunRecord latest_run(const Store& store, RowId context) {
    RunRecord run = select_runs(store, "WHERE context_id = ? ORDER BY id DESC LIMIT 1", {context}).at(0);
    store.connection().query("SELECT max(space) FROM runs WHERE context_id = ?", {context},
                             [&](const ResultRow& row) { run.space = row.number(0); });
    return run;
}

std::vector<RunRecord> all_runs(const Store& store) {
    return select_runs(store, "ORDER BY id", {});
}

StatusCounts count_trials(const Store& store, RowId context) {
    // Both queries use a covering index.
    const std::string trials = " FROM runs r CROSS JOIN trials ON run_id = r.id WHERE context_id = ?";
    StatusCounts counts{store.connection().integer("SELECT count(*)" + trials, {context}).value()};
    store.connection().query("SELECT status, count(*)" + trials + " AND status <> 'ok' GROUP BY r.id, status",
                             {context}, [&](const ResultRow& row) {
                                 counts.at(static_cast<std::size_t>(status_named(row.view(0)))) += row.integer(1);
                                 counts[static_cast<std::size_t>(Status::ok)] -= row.integer(1);
                             });
    return counts;
}

void scan_run(const Store& store, RowId run, TrialColumns reading, const TrialVisitor& visit) {
    const std::string sql = fmt::format("SELECT id, config, status, reason, time_ms, score{}{} FROM trials "
                                        "WHERE run_id = ? ORDER BY id",
                                        reading != TrialColumns::to_score ? ", launches, compile_ms" : "",
                                        reading == TrialColumns::all ? ", samples_ms" : "");
    store.connection().query(sql, {run}, [&](const ResultRow& row) {
        TrialView trial{row.integer(0), row.view(1), status_named(row.view(2))};
        if (trial.status == Status::ok) {
            trial.time_ms = row.number(4);
            trial.score = row.number(5);
        } else {
            trial.reason = row.view(3);
        }
        if (reading != TrialColumns::to_score) {
            trial.launches = row.integer(6);
            trial.compile_ms = row.number(7);
        }
        if (reading == TrialColumns::all) {
            trial.samples_ms = row.view(8);
        }
        visit(trial);
    });
}

void scan_context(const Store& store, RowId context, TrialColumns reading, const TrialVisitor& visit) {
    store.connection().query("SELECT id FROM runs WHERE context_id = ? ORDER BY id", {context},
                             [&](const ResultRow& row) { scan_run(store, row.integer(0), reading, visit); });
}

void scan_configs(const Store& store, RowId context, const std::function<void(std::string_view)>& visit) {
    store.connection().query("SELECT config FROM runs r CROSS JOIN trials ON run_id = r.id WHERE context_id = ?",
                             {context}, [&](const ResultRow& row) { visit(row.view(0)); });
}

Trial load_trial(const Store& store, RowId id) {
    Trial trial;
    store.connection().query("SELECT config, status, reason, steps FROM trials WHERE id = ?", {id},
                             [&](const ResultRow& row) {
                                 trial = {.config = decode_config(row.view(0)),
                                          .status = status_named(row.view(1)),
                                          .reason = row.text(2),
                                          .steps = decode_steps(row.view(3))};
                             });
    return trial;
}

void with_snapshot(const Store& store, const std::function<void()>& read) {
    // A connection keeps one view of the file for as long as any of its statements is running.
    store.connection().query("SELECT 1 FROM sqlite_schema LIMIT 1", {}, [&](const ResultRow&) { read(); });
}

} // namespace gputune
