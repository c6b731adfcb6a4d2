#pragma once

// The only interface to SQLite: statements with bound values, transactions, and errors that name the file and a fix.

#include "db/store.hpp"

#include <functional>
#include <initializer_list>
#include <map>
#include <string>
#include <string_view>
#include <variant>

namespace SQLite {
class Database;
class Statement;
} // namespace SQLite

namespace gputune {

struct Bytes {
    std::string_view data;
};

/// A value for a statement's `?`. A number that is not finite is NULL.
using Cell = std::variant<std::nullptr_t, std::int64_t, double, std::string_view, Bytes>;

/// The current row of a query. Views are valid until the next row; NULL reads as zero or empty.
class ResultRow {
public:
    explicit ResultRow(SQLite::Statement& statement) : statement_(statement) {}

    [[nodiscard]] bool is_null(int column) const;
    [[nodiscard]] std::int64_t integer(int column) const;
    [[nodiscard]] double number(int column) const;
    [[nodiscard]] std::string_view view(int column) const;
    [[nodiscard]] std::string text(int column) const { return std::string(view(column)); }

private:
    SQLite::Statement& statement_;
};

enum class Access : std::uint8_t {
    create,
    write,
    read,
    frozen, ///< Takes no locks and creates no side files, so it cannot see concurrent writes.
};

class Connection {
public:
    using Cells = std::initializer_list<Cell>;

    Connection(std::filesystem::path path, Access access);
    Connection(const Connection&) = delete;
    Connection& operator=(const Connection&) = delete;
    ~Connection();

    void query(std::string_view sql, Cells cells, const std::function<void(const ResultRow&)>& each);
    void execute(std::string_view sql, Cells cells = {});
    /// The first column of the first row, if there is one.
    std::optional<std::int64_t> integer(std::string_view sql, Cells cells = {});
    RowId insert(std::string_view sql, Cells cells);
    void script(const std::string& sql);
    /// Runs `work` atomically. Waits for other writers.
    void transaction(const std::function<void()>& work);

    /// Switches this connection to a private temporary copy of the database.
    void detach_copy();
    /// Commits then cost no disk flush, and readers do not block writers.
    void use_write_ahead_log();
    /// Whether the file's header asks for a write-ahead log, which a frozen connection ignores.
    [[nodiscard]] bool is_set_to_use_log() const;
    /// Prevents closing this connection from checkpointing an existing write-ahead log into the file.
    void leave_log_alone();
    /// Restricts the file and its log to their owner. Returns the error if that fails.
    std::error_code make_private();

    [[nodiscard]] const std::filesystem::path& path() const { return path_; }

private:
    void translating_errors(const std::function<void()>& work) const;

    std::filesystem::path path_;
    std::unique_ptr<SQLite::Database> database_;
    std::map<std::string, std::unique_ptr<SQLite::Statement>, std::less<>> prepared_;
};

} // namespace gputune
