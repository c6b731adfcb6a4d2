#pragma once

// The SQLite file that holds all results. Each of this folder's other headers reads and writes one part of it. Failures
// are SystemErrors that name the file. docs/store.md describes the schema.

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>

namespace gputune {

class Connection;

using RowId = std::int64_t;

/// Any number of processes may have one store open. One object is for one thread at a time.
class Store {
public:
    /// Creates the store if there is none, and upgrades one that an earlier version wrote. Junk, another program's
    /// database and a later version's store are refused and left as they are.
    static Store open_to_write(const std::filesystem::path& path);
    /// Returns nothing if there is no store yet. Changes nothing, and needs no write access to the file or its folder.
    static std::optional<Store> open_to_read(const std::filesystem::path& path);

    /// Opens the store for an optional write. Returns nothing if it is missing, needs an upgrade or is read-only.
    static std::optional<Store> open_to_update(const std::filesystem::path& path);

    [[nodiscard]] std::filesystem::path folder() const;

    /// Internal to db/.
    [[nodiscard]] Connection& connection() const { return *connection_; }

private:
    explicit Store(std::shared_ptr<Connection> connection) : connection_(std::move(connection)) {}

    std::shared_ptr<Connection> connection_;
};

/// $GPUTUNE_DB, else ./gputune.db.
std::string default_store_path();

} // namespace gputune
