#pragma once

#include "db/connection.hpp"

#include <span>

namespace gputune {

/// SQL scripts. The first makes version 1 from nothing, and each later one makes the next version from the last.
using Migrations = std::span<const std::string_view>;

Migrations released_migrations();

/// As Store::open_to_write, at the version that the migrations lead to.
std::shared_ptr<Connection> connect_to_write(const std::filesystem::path& path, Migrations migrations);
/// As Store::open_to_read, with null for nothing. An earlier version is read through an upgraded temporary copy.
std::shared_ptr<Connection> connect_to_read(const std::filesystem::path& path, Migrations migrations);

} // namespace gputune
