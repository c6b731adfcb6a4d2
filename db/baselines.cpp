#include "db/baselines.hpp"

#include "db/connection.hpp"
#include "db/encoding.hpp"
#include "profiler/base/error.hpp"

namespace gputune {

void save_baseline(const Store& store, const BaselineRecord& baseline) {
    constexpr std::size_t largest_file = 900'000'000; // SQLite's limit for a row is 10^9 bytes.
    Connection& connection = store.connection();
    if (const std::error_code error = connection.make_private()) {
        throw SystemError("a baseline holds your sources, and the store {} cannot be made private to you ({}); name "
                          "one of your own with --db",
                          connection.path().string(), error.message());
    }
    connection.transaction([&] {
        connection.execute("DELETE FROM baselines WHERE name = ?", {baseline.name});
        connection.execute("INSERT INTO baselines (name, git_commit, jobs, details) VALUES (?, ?, ?, ?)",
                           {baseline.name, baseline.commit, encode(baseline.jobs), baseline.details});
        for (const auto& [path, bytes] : baseline.files) {
            if (bytes.size() > largest_file) {
                throw InputError("{} is over 900 MB, which is too large to save in a baseline", path);
            }
            const Hash hash = hash_bytes(bytes);
            connection.execute("INSERT INTO contents (hash, bytes) VALUES (?, ?) ON CONFLICT DO NOTHING",
                               {hash, Bytes{bytes}});
            connection.execute("INSERT INTO baseline_files (baseline, path, hash) VALUES (?, ?, ?)",
                               {baseline.name, path, hash});
        }
        connection.execute("DELETE FROM contents WHERE hash NOT IN (SELECT hash FROM baseline_files)");
    });
}

std::optional<BaselineRecord> stored_baseline(const Store& store, const std::string& name) {
    std::optional<BaselineRecord> baseline;
    Connection& connection = store.connection();
    connection.query(
        "SELECT git_commit, jobs, details FROM baselines WHERE name = ?", {name}, [&](const ResultRow& row) {
            baseline = {name, row.text(0), decode_words(row.view(1)), {}, row.text(2)};
            connection.query("SELECT path, bytes FROM baseline_files JOIN contents USING (hash) WHERE baseline = ?",
                             {name}, [&](const ResultRow& file) { baseline->files[file.text(0)] = file.text(1); });
        });
    return baseline;
}

std::vector<std::string> baseline_names(const Store& store) {
    std::vector<std::string> names;
    store.connection().query("SELECT name FROM baselines ORDER BY name", {},
                             [&](const ResultRow& row) { names.push_back(row.text(0)); });
    return names;
}

} // namespace gputune
