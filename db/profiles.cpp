#include "db/profiles.hpp"

#include "db/connection.hpp"
#include "db/encoding.hpp"

#include <cmath>

namespace gputune {
namespace {

double null_unless_positive(double value) {
    return value > 0 ? value : NAN;
}

/// The latest record of each role among the profiles `first` to `last` of one context.
std::vector<KernelRecord> load_kernels(const Store& store, RowId context, RowId first, RowId last) {
    std::vector<KernelRecord> kernels;
    store.connection().query(
        "SELECT name, role, config, calls, time_ms, total_ms, verdict, evidence, flops, bytes, precision, advice, "
        "details FROM (SELECT k.*, max(profile_id) OVER (PARTITION BY role) AS latest "
        "FROM profiles p JOIN profiled_kernels k ON profile_id = p.id WHERE context_id = ? AND p.id BETWEEN ? AND ?) "
        "WHERE profile_id = latest ORDER BY role, id",
        {context, first, last}, [&](const ResultRow& row) {
            kernels.push_back({row.text(0), row.text(1), decode_config(row.view(2)), row.integer(3), row.number(4),
                               row.number(5), row.text(6), row.text(7), row.number(8), row.number(9), row.text(10),
                               decode_words(row.view(11)), row.text(12)});
        });
    return kernels;
}

} // namespace

void save_profile(const Store& store, const ProfileRecord& profile) {
    Connection& connection = store.connection();
    connection.transaction([&] {
        const RowId id =
            connection.insert("INSERT INTO profiles (context_id, git_commit, command) VALUES (?, ?, ?)",
                              {save_context(store, profile.context), profile.commit, encode(profile.command)});
        for (const KernelRecord& kernel : profile.kernels) {
            connection.execute(
                "INSERT INTO profiled_kernels (profile_id, name, role, config, calls, time_ms, total_ms, verdict, "
                "evidence, flops, bytes, precision, advice, details) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                {id, kernel.name, kernel.role, encode(kernel.config), kernel.calls,
                 null_unless_positive(kernel.time_ms), null_unless_positive(kernel.total_ms), kernel.verdict,
                 kernel.evidence, null_unless_positive(kernel.flops), null_unless_positive(kernel.bytes),
                 kernel.precision, encode(kernel.advice), kernel.details});
        }
    });
}

std::vector<ProfileRecord> current_profiles(const Store& store) {
    std::vector<ProfileRecord> profiles;
    store.connection().query("SELECT max(p.id) AS latest, context_id, command, git_commit, created FROM profiles p "
                             "JOIN contexts c ON c.id = context_id JOIN devices d ON d.id = device_id "
                             "GROUP BY job, constants, d.name, command ORDER BY latest DESC",
                             {}, [&](const ResultRow& row) {
                                 std::vector<std::string> command = decode_words(row.view(2));
                                 // A program's runs are independent, and may have had different arguments.
                                 const RowId first = command.empty() ? 0 : row.integer(0);
                                 profiles.push_back(
                                     {load_context(store, row.integer(1)), std::move(command), row.text(3),
                                      load_kernels(store, row.integer(1), first, row.integer(0)), row.text(4)});
                             });
    return profiles;
}

ProfileRecord stored_profile(const Store& store, const Context& context) {
    ProfileRecord profile{context};
    store.connection().query(
        "SELECT id, context_id, git_commit, created FROM profiles WHERE context_id = ? ORDER BY id DESC LIMIT 1",
        {find_context(store, context).value_or(0)}, [&](const ResultRow& row) {
            profile = {context, {}, row.text(2), load_kernels(store, row.integer(1), 0, row.integer(0)), row.text(3)};
        });
    return profile;
}

void save_ceilings(const Store& store, const DeviceInfo& device, const CeilingRecord& ceilings) {
    Connection& connection = store.connection();
    connection.transaction([&] {
        const RowId id = save_device(store, device);
        connection.execute("DELETE FROM ceilings WHERE device_id = ?", {id});
        const auto save = [&](std::string_view unit, const std::map<std::string, double>& rates) {
            for (const auto& [name, rate] : rates) {
                connection.execute("INSERT INTO ceilings (device_id, unit, name, per_second) VALUES (?, ?, ?, ?)",
                                   {id, unit, name, rate});
            }
        };
        save("byte", ceilings.bytes_per_second);
        save("flop", ceilings.flops_per_second);
    });
}

std::optional<CeilingRecord> stored_ceilings(const Store& store, const DeviceInfo& device) {
    std::optional<CeilingRecord> ceilings;
    store.connection().query("SELECT unit, name, per_second FROM ceilings WHERE device_id = ?",
                             {find_device(store, device).value_or(0)}, [&](const ResultRow& row) {
                                 CeilingRecord& found = ceilings ? *ceilings : ceilings.emplace();
                                 auto& rates = row.view(0) == "byte" ? found.bytes_per_second : found.flops_per_second;
                                 rates[row.text(1)] = row.number(2);
                             });
    return ceilings;
}

} // namespace gputune
