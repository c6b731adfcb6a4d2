#pragma once

#include "db/connection.hpp"

#include <span>

namespace gputune {

/// SQL scripts. The first creates version 1, and each later one upgrades the schema by one version.
using Migrations = std::span<const std::string_view>;

Migrations released_migrations();

/// Like Store::open_to_write, with the schema version that `migrations` produce.
std::shared_ptr<Connection> connect_to_write(const std::filesystem::path& path, Migrations migrations);
/// Like Store::open_to_read; null if there is no store. An old version is read through an upgraded temporary copy.
std::shared_ptr<Connection> connect_to_read(const std::filesystem::path& path, Migrations migrations);

} // namespace gputune
