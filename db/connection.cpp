#include "db/connection.hpp"

#include "profiler/base/error.hpp"

#include <SQLiteCpp/Backup.h>
#include <SQLiteCpp/SQLiteCpp.h>
#include <sqlite3.h>

#include <cmath>
#include <thread>

namespace gputune {
namespace {

constexpr int rank_timeout_ms = 60'000;

std::string file_uri(const std::filesystem::path& path) {
    std::string uri = "file://";
    for (const char letter : std::filesystem::absolute(path).string()) {
        const bool special = letter == '%' || letter == '?' || letter == '#';
        uri += special ? fmt::format("%{:02X}", letter) : std::string(1, letter);
    }
    return uri;
}

std::string_view cure_for(int code) {
    switch (code) {
    case SQLITE_NOTADB: return "it is not a gputune store; name another file with --db";
    case SQLITE_CORRUPT: return "it is damaged; restore it from a copy, or try sqlite3's .recover";
    case SQLITE_FULL: return "free some space on the disk, or name another file with --db";
    case SQLITE_IOERR: return "check that the disk is neither full nor over its quota";
    case SQLITE_READONLY:
    case SQLITE_CANTOPEN: return "check the permissions of the file and its folder, or name another file with --db";
    case SQLITE_BUSY: return "another program has held it for a minute; end that program's transaction";
    default: return "";
    }
}

void bind_cell(SQLite::Statement& statement, int index, const Cell& cell) {
    if (const auto* integer = std::get_if<std::int64_t>(&cell)) {
        statement.bind(index, *integer);
    } else if (const auto* number = std::get_if<double>(&cell); number != nullptr && std::isfinite(*number)) {
        statement.bind(index, *number);
    } else if (const auto* text = std::get_if<std::string_view>(&cell)) {
        statement.bind(index, std::string(*text));
    } else if (const auto* bytes = std::get_if<Bytes>(&cell)) {
        const char* start = bytes->data.empty() ? "" : bytes->data.data();
        statement.bindNoCopy(index, start, static_cast<int>(bytes->data.size()));
    } else {
        statement.bind(index);
    }
}

} // namespace

bool ResultRow::is_null(int column) const {
    return statement_.isColumnNull(column);
}

std::int64_t ResultRow::integer(int column) const {
    return statement_.getColumn(column).getInt64();
}

double ResultRow::number(int column) const {
    return statement_.getColumn(column).getDouble();
}

std::string_view ResultRow::view(int column) const {
    const SQLite::Column value = statement_.getColumn(column);
    const auto* start = static_cast<const char*>(value.getBlob());
    return {start, static_cast<std::size_t>(value.getBytes())};
}

Connection::Connection(std::filesystem::path path, Access access) : path_(std::move(path)) {
    const int mode = access == Access::create  ? SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE
                     : access == Access::write ? SQLITE_OPEN_READWRITE
                                               : SQLITE_OPEN_READONLY;
    const std::string uri = file_uri(path_) + (access == Access::frozen ? "?immutable=1" : "");
    translating_errors([&] {
        database_ =
            std::make_unique<SQLite::Database>(uri, mode | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX, rank_timeout_ms);
    });
}

Connection::~Connection() = default;

void Connection::translating_errors(const std::function<void()>& work) const {
    try {
        work();
    } catch (const SQLite::Exception& error) {
        const std::string_view cure = cure_for(error.getErrorCode() & 0xff);
        throw SystemError("cannot use the store {}: {}{}{}", path_.string(), error.what(), cure.empty() ? "" : ": ",
                          cure);
    }
}

void Connection::query(std::string_view sql, Cells cells, const std::function<void(const ResultRow&)>& each) {
    translating_errors([&] {
        auto slot = prepared_.find(sql);
        if (slot == prepared_.end()) {
            slot = prepared_.emplace(sql, nullptr).first;
        }
        // The statement leaves the cache while it runs, so `each` may run the same SQL and an exception finalises it.
        std::unique_ptr<SQLite::Statement> statement = std::move(slot->second);
        if (!statement) {
            statement = std::make_unique<SQLite::Statement>(*database_, slot->first);
        }
        int index = 0;
        for (const Cell& cell : cells) {
            bind_cell(*statement, ++index, cell);
        }
        while (statement->executeStep()) {
            each(ResultRow(*statement));
        }
        statement->reset();
        // SQLite requires uncopied bytes to stay alive for as long as they are bound.
        statement->clearBindings();
        slot->second = std::move(statement);
    });
}

void Connection::execute(std::string_view sql, Cells cells) {
    query(sql, cells, [](const ResultRow&) {});
}

std::optional<std::int64_t> Connection::integer(std::string_view sql, Cells cells) {
    std::optional<std::int64_t> first;
    query(sql, cells, [&](const ResultRow& row) { first = first.value_or(row.integer(0)); });
    return first;
}

RowId Connection::insert(std::string_view sql, Cells cells) {
    execute(sql, cells);
    return database_->getLastInsertRowid();
}

void Connection::script(const std::string& sql) {
    translating_errors([&] { database_->exec(sql); });
}

void Connection::transaction(const std::function<void()>& work) {
    translating_errors([&] {
        // Take the write lock now: a read transaction cannot wait to be upgraded to a write.
        SQLite::Transaction open(*database_, SQLite::TransactionBehavior::IMMEDIATE);
        work();
        open.commit();
    });
}

void Connection::detach_copy() {
    translating_errors([&] {
        auto copy = std::make_unique<SQLite::Database>("", SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE);
        if (const int result = SQLite::Backup(*copy, *database_).executeStep(); result != SQLITE_DONE) {
            throw SQLite::Exception(sqlite3_errstr(result), result);
        }
        prepared_.clear();
        database_ = std::move(copy);
    });
}

void Connection::use_write_ahead_log() {
    // Two processes that both change the mode would deadlock, so SQLite fails one at once instead of waiting.
    constexpr int pause_ms = 5;
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::milliseconds(rank_timeout_ms);
    while (database_->tryExec("PRAGMA journal_mode = WAL") == SQLITE_BUSY &&
           std::chrono::steady_clock::now() < deadline) {
        std::this_thread::sleep_for(std::chrono::milliseconds(pause_ms));
    }
    script("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL");
}

bool Connection::is_set_to_use_log() const {
    // Read through SQLite: closing our own descriptor would release all of this process's locks on the file.
    constexpr int read_version_offset = 19;
    constexpr char with_log = 2;
    sqlite3_file* file = nullptr;
    char version = 0;
    return sqlite3_file_control(database_->getHandle(), "main", SQLITE_FCNTL_FILE_POINTER, static_cast<void*>(&file)) ==
               SQLITE_OK &&
           file->pMethods->xRead(file, &version, 1, read_version_offset) == SQLITE_OK && version == with_log;
}

void Connection::leave_log_alone() {
    sqlite3_db_config(database_->getHandle(), SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, nullptr);
}

std::error_code Connection::make_private() {
    namespace fs = std::filesystem;
    constexpr fs::perms not_owner = fs::perms::group_all | fs::perms::others_all;
    // Files that SQLite creates later inherit the database's permissions.
    for (const char* suffix : {"", "-wal", "-shm"}) {
        const fs::path file = fs::weakly_canonical(path_) += suffix;
        std::error_code error;
        if (fs::exists(file) && (fs::permissions(file, not_owner, fs::perm_options::remove, error), error)) {
            return error;
        }
    }
    return {};
}

} // namespace gputune
