#include "db/task_times.hpp"

#include "db/connection.hpp"
#include "db/encoding.hpp"

namespace gputune {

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
