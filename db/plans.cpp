#include "db/plans.hpp"

#include "db/connection.hpp"
#include "db/encoding.hpp"
#include <span>

namespace gputune {
namespace {

std::vector<PlanRecord> select_plans(const Store& store, const std::string& rest, Connection::Cells cells) {
    std::vector<PlanRecord> plans;
    Connection& connection = store.connection();
    connection.query(
        "SELECT id, kind, name, fingerprint, devices, time_ms, baseline_ms, details, created FROM plans " + rest, cells,
        [&](const ResultRow& row) {
            PlanRecord plan{row.text(1),   row.text(2), row.text(3), row.text(4), row.number(5),
                            row.number(6), row.text(7), {},          row.text(8)};
            connection.query("SELECT lane, label, start_ms, end_ms FROM plan_spans WHERE plan_id = ? ORDER BY id",
                             {row.integer(0)}, [&](const ResultRow& span) {
                                 plan.timeline.push_back({span.text(0), span.text(1), span.number(2), span.number(3)});
                             });
            plans.push_back(std::move(plan));
        });
    return plans;
}

} // namespace

void save_plan(const Store& store, const PlanRecord& plan) {
    Connection& connection = store.connection();
    connection.transaction([&] {
        const RowId id = connection.insert(
            "INSERT INTO plans (kind, name, fingerprint, devices, time_ms, baseline_ms, details) "
            "VALUES (?, ?, ?, ?, ?, nullif(?, 0), ?)",
            {plan.kind, plan.name, plan.fingerprint, plan.devices, plan.time_ms, plan.baseline_ms, plan.details});
        constexpr std::size_t most_bars = 2000;
        for (const Bar& span : std::span(plan.timeline).first(std::min(plan.timeline.size(), most_bars))) {
            connection.execute("INSERT INTO plan_spans (plan_id, lane, label, start_ms, end_ms) VALUES (?, ?, ?, ?, ?)",
                               {id, span.lane, span.label, span.start_ms, span.end_ms});
        }
    });
}

std::optional<PlanRecord> stored_plan(const Store& store, const std::string& kind, const Hash& fingerprint) {
    std::vector<PlanRecord> plans =
        select_plans(store, "WHERE kind = ? AND fingerprint = ? ORDER BY id DESC LIMIT 1", {kind, fingerprint});
    return plans.empty() ? std::nullopt : std::optional(std::move(plans.front()));
}

std::vector<PlanRecord> latest_plans(const Store& store) {
    return select_plans(store, "WHERE id IN (SELECT max(id) FROM plans GROUP BY kind, name, devices) ORDER BY id DESC",
                        {});
}

void save_task_time(const Store& store, const Context& context, const TaskTime& time) {
    store.connection().transaction([&] {
        store.connection().execute(
            "REPLACE INTO task_times (context_id, bytes, kernel_ms, transfer_ms) VALUES (?, ?, ?, ?)",
            {save_context(store, context), time.bytes, time.kernel_ms, time.transfer_ms});
    });
}

std::vector<TaskTime> task_times(const Store& store, const Context& context) {
    std::vector<TaskTime> times;
    store.connection().query(
        "SELECT constants, bytes, kernel_ms, transfer_ms, max(t.id) AS latest FROM contexts c "
        "JOIN task_times t ON context_id = c.id WHERE (job, source, device_id) = (?, ?, ?) "
        "GROUP BY constants ORDER BY latest",
        {context.job, context.source, find_device(store, context.device).value_or(0)}, [&](const ResultRow& row) {
            times.push_back({decode_config(row.view(0)), row.number(1), row.number(2), row.number(3)});
        });
    return times;
}

} // namespace gputune
