#include "db/schema.hpp"

#include "embedded/schema_1.hpp"
#include "embedded/schema_2.hpp"
#include "embedded/schema_3.hpp"
#include "profiler/base/error.hpp"
#include "profiler/base/files.hpp"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <tuple>

namespace gputune {
namespace {

constexpr std::int64_t application_id = 0x47505554; // "GPUT"

fs::path real_path(const fs::path& path) {
    std::error_code error;
    const fs::path resolved = fs::weakly_canonical(fs::absolute(path), error);
    return error ? fs::absolute(path) : resolved;
}

bool has_log(const fs::path& path) {
    std::error_code unreadable;
    return fs::exists(real_path(path) += "-wal", unreadable);
}

bool may_write(const fs::path& path) {
    const auto allowed = [](const fs::path& entry) {
        return ::faccessat(AT_FDCWD, entry.c_str(), W_OK, AT_EACCESS) == 0 || errno == ENOENT;
    };
    return allowed(path) && allowed(real_path(path).parent_path());
}

/// The write-ahead log relies on shared memory, so two hosts that used it on one file would damage it.
bool may_be_shared_between_hosts(const fs::path& path) {
    constexpr std::int64_t lustre = 0x0bd00bd0;
    constexpr std::int64_t gpfs = 0x47504653;
    constexpr std::int64_t beegfs = 0x19830326;
    constexpr std::int64_t weka = 0x18031977;
    constexpr std::int64_t panasas = 0xaad7aaea;
    constexpr std::int64_t gfs2 = 0x01161970;
    constexpr std::int64_t virtualbox = 0x786f4256;
    // 9P is how WSL reaches Windows' drives, and many virtual machines their host's folders.
    constexpr auto shared = std::to_array<std::int64_t>(
        {NFS_SUPER_MAGIC, CIFS_SUPER_MAGIC, SMB2_SUPER_MAGIC, CEPH_SUPER_MAGIC, AFS_FS_MAGIC, FUSE_SUPER_MAGIC,
         V9FS_MAGIC, OCFS2_SUPER_MAGIC, lustre, gpfs, beegfs, weka, panasas, gfs2, virtualbox});
    struct statfs system{};
    return ::statfs(path.c_str(), &system) == 0 && std::ranges::count(shared, system.f_type) != 0;
}

/// Returns 0 for an empty database.
std::size_t checked_version(Connection& connection, Migrations migrations) {
    std::int64_t owner = 0;
    std::int64_t version = 0;
    bool empty = false;
    connection.query("SELECT application_id, user_version, NOT EXISTS (SELECT 1 FROM sqlite_schema) "
                     "FROM pragma_application_id, pragma_user_version",
                     {}, [&](const ResultRow& row) {
                         owner = row.integer(0);
                         version = row.integer(1);
                         empty = row.integer(2) != 0 && owner == 0 && version == 0;
                     });
    if (!empty && (owner != application_id || version < 1)) {
        throw SystemError("{} is another program's SQLite database, not a gputune store; name another file with --db",
                          connection.path().string());
    }
    if (version > std::ssize(migrations)) {
        throw SystemError("{} was written by a newer gputune (store version {}, and this one reads up to {}); "
                          "upgrade gputune, or name another file with --db",
                          connection.path().string(), version, migrations.size());
    }
    return static_cast<std::size_t>(version);
}

struct Opened {
    std::shared_ptr<Connection> connection;
    std::size_t version = 0;
};

Opened open_checked(const fs::path& path, Access access, Migrations migrations) {
    std::error_code absent;
    const fs::file_status status = fs::status(path, absent);
    // SQLite would take a file of one byte for an empty database, and write over it.
    if (fs::exists(status) && (!fs::is_regular_file(status) || fs::file_size(path) == 1)) {
        throw SystemError("{} is not a gputune store; name another file with --db", path.string());
    }
    const bool found_log = has_log(path);
    auto connection = std::make_shared<Connection>(path, access);
    try {
        return {connection, checked_version(*connection, migrations)};
    } catch (const Error&) {
        if (found_log) {
            connection->leave_log_alone();
        }
        throw;
    }
}

void upgrade(Connection& connection, Migrations migrations) {
    connection.transaction([&] {
        // Another process may have migrated the store while this one waited.
        for (const std::string_view step : migrations.subspan(checked_version(connection, migrations))) {
            connection.script(std::string(step));
        }
        connection.script(
            fmt::format("PRAGMA application_id = {}; PRAGMA user_version = {}", application_id, migrations.size()));
    });
}

} // namespace

Migrations released_migrations() {
    static const std::array scripts = {embedded::schema_1, embedded::schema_2, embedded::schema_3};
    return scripts;
}

std::shared_ptr<Connection> connect_to_write(const fs::path& path, Migrations migrations) {
    if (!may_write(path)) {
        throw SystemError("cannot write the store {}: the file or its folder is read-only; name another file with --db",
                          path.string());
    }
    if (const fs::path folder = real_path(path).parent_path(); !fs::is_directory(folder)) {
        throw SystemError("cannot create the store {}: there is no folder {}", path.string(), folder.string());
    }
    const auto [connection, version] = open_checked(path, Access::create, migrations);
    if (version < migrations.size()) {
        upgrade(*connection, migrations);
    }
    if (may_be_shared_between_hosts(path)) {
        connection->script("PRAGMA journal_mode = DELETE");
    } else {
        connection->use_write_ahead_log();
    }
    connection->script("PRAGMA foreign_keys = ON");
    if (connection->integer("SELECT 1 FROM baselines LIMIT 1")) {
        // A copied store that holds sources may be world-readable. This fails harmlessly on another user's file.
        std::ignore = connection->make_private();
    }
    return connection;
}

std::shared_ptr<Connection> connect_to_read(const fs::path& path, Migrations migrations) {
    std::error_code unreadable;
    if (!fs::exists(path, unreadable) && !unreadable) {
        return nullptr;
    }
    // Only a writable connection can remove the log files on close, so a read-only one must not create them.
    const bool in_use = has_log(path) || fs::exists(real_path(path) += "-journal", unreadable);
    const auto needs_locks = [&] {
        // A store on a shared file system has no log between commits, so it may be in use while it looks idle. A store
        // copied there from a local disk is still in WAL mode, and a locking reader would create a log.
        return in_use || (may_be_shared_between_hosts(path) && !Connection(path, Access::frozen).is_set_to_use_log());
    };
    const Access access = may_write(path) ? Access::write : needs_locks() ? Access::read : Access::frozen;
    const auto [connection, version] = open_checked(path, access, migrations);
    if (version == 0) {
        return nullptr;
    }
    if (version < migrations.size()) {
        connection->detach_copy();
        upgrade(*connection, migrations);
    }
    connection->script("PRAGMA query_only = ON");
    return connection;
}

std::optional<Store> Store::open_to_update(const fs::path& path) {
    const Migrations migrations = released_migrations();
    const bool fit = fs::exists(path) && may_write(path) &&
                     open_checked(path, Access::write, migrations).version == migrations.size();
    return fit ? std::optional(open_to_write(path)) : std::nullopt;
}

fs::path Store::folder() const {
    return real_path(connection_->path()).parent_path();
}

std::string default_store_path() {
    return environment_variable("GPUTUNE_DB").value_or("gputune.db");
}

Store Store::open_to_write(const fs::path& path) {
    return Store(connect_to_write(path, released_migrations()));
}

std::optional<Store> Store::open_to_read(const fs::path& path) {
    std::shared_ptr<Connection> connection = connect_to_read(path, released_migrations());
    return connection ? std::optional(Store(std::move(connection))) : std::nullopt;
}

} // namespace gputune
