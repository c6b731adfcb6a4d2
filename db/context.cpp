#include "db/context.hpp"

#include "db/connection.hpp"
#include "db/encoding.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace gputune {
namespace {

std::optional<double> as_number(const Value& value) {
    if (const auto* integer = std::get_if<std::int64_t>(&value)) {
        return static_cast<double>(*integer);
    }
    const auto* number = std::get_if<double>(&value);
    return number != nullptr ? std::optional(*number) : std::nullopt;
}

double value_distance(const Value& a, const Value& b) {
    constexpr double incomparable = 4;
    const auto x = as_number(a);
    const auto y = as_number(b);
    // 1e6 is the same size as 1000000, while two large integers may differ and still round to one double.
    if (a == b || (x && x == y && a.index() != b.index()) || (x && y && std::isnan(*x) && std::isnan(*y))) {
        return 0;
    }
    return x && y && *x * *y > 0 ? std::max(std::abs(std::log(*x / *y)), 1e-18) : incomparable;
}

/// The same text for a size, whatever the order of its constants and whether it was typed as 1e6 or 1000000.
std::string canonical(Config constants) {
    for (Setting& constant : constants) {
        constant.value = whole_as_integer(constant.value);
    }
    std::ranges::sort(constants, {}, &Setting::name);
    return encode(constants);
}

constexpr std::string_view context_columns =
    "c.id, c.job, c.case_name, c.fingerprint, c.source, c.constants, c.kernels, c.device_id";

DeviceInfo load_device(const Store& store, RowId id) {
    DeviceInfo device;
    store.connection().query(
        "SELECT kind, name, architecture, driver, compiler, timer, properties FROM devices WHERE id = ?", {id},
        [&](const ResultRow& row) {
            device = {
                device_kind_named(row.view(0)), "", row.text(1), row.text(2), row.text(3), row.text(4), row.text(5)};
            decode_properties(row.view(6), device);
        });
    return device;
}

std::vector<StoredContext> select_contexts(const Store& store, std::string_view rest, Connection::Cells cells) {
    std::vector<StoredContext> found;
    std::map<RowId, DeviceInfo> devices;
    store.connection().query(fmt::format("SELECT {}{}", context_columns, rest), cells, [&](const ResultRow& row) {
        const auto [device, is_new] = devices.try_emplace(row.integer(7));
        if (is_new) {
            device->second = load_device(store, device->first);
        }
        found.push_back({row.integer(0),
                         {row.text(1), row.text(2), row.text(3), row.text(4), decode_config(row.view(5)),
                          decode_words(row.view(6)), device->second}});
    });
    return found;
}

/// SQLite takes the other columns of a group from the row that max() chose.
std::vector<StoredContext> newest_contexts(const Store& store, const std::string& name, std::string_view group,
                                           std::int64_t most) {
    std::vector<StoredContext> found = select_contexts(
        store,
        fmt::format(", max(r.id) AS latest FROM contexts c CROSS JOIN runs r ON r.context_id = c.id "
                    "CROSS JOIN devices d ON d.id = c.device_id WHERE c.job = ?1 OR instr(c.kernels, ?2) "
                    "GROUP BY {} ORDER BY latest DESC LIMIT ?3",
                    group),
        // Kernels are stored as JSON, in which a quote or backslash is spelt differently.
        {name, std::string_view(name).substr(0, name.find_first_of("\"\\")), most});
    std::erase_if(found, [&](const StoredContext& stored) { return !name.empty() && !is_named(stored.context, name); });
    return found;
}

constexpr std::int64_t no_limit = -1;

} // namespace

bool same_setup(const DeviceInfo& a, const DeviceInfo& b) {
    return std::tie(a.name, a.architecture, a.driver, a.compiler, a.timer) ==
           std::tie(b.name, b.architecture, b.driver, b.compiler, b.timer);
}

double size_distance(const Config& a, const Config& b) {
    double distance = 0;
    for (const Setting& setting : a) {
        const Value* other = find_setting(b, setting.name);
        distance += other != nullptr ? value_distance(setting.value, *other) : 1;
    }
    for (const Setting& setting : b) {
        distance += find_setting(a, setting.name) != nullptr ? 0 : 1;
    }
    return distance;
}

bool same_settings(const Config& a, const Config& b) {
    return std::ranges::is_permutation(a, b);
}

bool is_named(const Context& context, std::string_view name) {
    return context.job == name || std::ranges::any_of(context.kernels, [&](std::string_view kernel) {
               return kernel == name || kernel.substr(0, kernel.find('<')) == name;
           });
}

std::optional<RowId> find_device(const Store& store, const DeviceInfo& device) {
    return store.connection().integer(
        "SELECT id FROM devices WHERE (name, architecture, driver, compiler, timer) = (?, ?, ?, ?, ?)",
        {device.name, device.architecture, device.driver, device.compiler, device.timer});
}

RowId save_device(const Store& store, const DeviceInfo& device) {
    store.connection().execute("INSERT INTO devices (kind, name, architecture, driver, compiler, timer, properties) "
                               "VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING",
                               {name_of(device.kind), device.name, device.architecture, device.driver, device.compiler,
                                device.timer, encode_properties(device)});
    return find_device(store, device).value();
}

std::optional<RowId> find_context(const Store& store, const Context& context) {
    // Version 0.1.0 stored a constant that is not finite as null.
    return store.connection().integer(
        "SELECT id FROM contexts WHERE job = ?1 AND fingerprint IN (?2, ?5) AND device_id = ?3 AND constants IN "
        R"((?4, replace(replace(replace(?4, '"+inf"', 'null'), '"-inf"', 'null'), '"+nan"', 'null')) ORDER BY fingerprint <> ?2)",
        {context.job, context.fingerprint, find_device(store, context.device).value_or(0), canonical(context.constants),
         context.verbatim_fingerprint.empty() ? context.fingerprint : context.verbatim_fingerprint});
}

void adopt_hashes(const Store& store, const Context& context) {
    if (!context.verbatim_fingerprint.empty()) {
        store.connection().execute(
            "UPDATE OR IGNORE contexts SET fingerprint = iif(fingerprint = ?1, ?2, fingerprint), source = ?3 "
            "WHERE job = ?4 AND (fingerprint = ?1 OR source = ?5)",
            {context.verbatim_fingerprint, context.fingerprint, context.source, context.job, context.verbatim_source});
    }
}

RowId save_context(const Store& store, const Context& context) {
    if (const std::optional<RowId> found = find_context(store, context)) {
        adopt_hashes(store, context);
        return *found;
    }
    return store.connection().insert(
        "INSERT INTO contexts (job, case_name, device_id, fingerprint, source, constants, kernels) "
        "VALUES (?, ?, ?, ?, ?, ?, ?)",
        {context.job, context.case_name, save_device(store, context.device), context.fingerprint, context.source,
         canonical(context.constants), encode(context.kernels)});
}

void retire_context(const Store& store, const Context& context) {
    const RowId id = find_context(store, context).value_or(0);
    store.connection().execute("UPDATE contexts SET fingerprint = ? WHERE id = ?",
                               {Hasher().add(context.fingerprint).add(std::to_string(id)).finish(), id});
}

std::vector<StoredContext> current_contexts(const Store& store, const std::string& name) {
    return newest_contexts(store, name, "c.job, c.constants, d.name", no_limit);
}

std::vector<StoredContext> recent_contexts(const Store& store, const std::string& name, std::int64_t most) {
    return newest_contexts(store, name, "c.id", most);
}

Context load_context(const Store& store, RowId id) {
    return select_contexts(store, " FROM contexts c WHERE c.id = ?", {id}).at(0).context;
}

} // namespace gputune
