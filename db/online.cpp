#include "db/online.hpp"

#include "db/connection.hpp"

namespace gputune {

void save_online_arms(const Store& store, const std::string& name, const std::string& device, const OnlineArms& arms) {
    Connection& connection = store.connection();
    connection.transaction([&] {
        for (const auto& [value, arm] : arms) {
            connection.execute("REPLACE INTO online_arms (name, device, value, count, log_mean, log_squares) VALUES "
                               "(?, ?, ?, ?, ?, ?)",
                               {name, device, value, arm.count, arm.log_mean, arm.log_squares});
        }
    });
}

OnlineArms stored_online_arms(const Store& store, const std::string& name, const std::string& device) {
    OnlineArms arms;
    store.connection().query(
        "SELECT value, count, log_mean, log_squares FROM online_arms WHERE name = ? AND device = ?", {name, device},
        [&](const ResultRow& row) { arms[row.integer(0)] = {row.integer(1), row.number(2), row.number(3)}; });
    return arms;
}

} // namespace gputune
