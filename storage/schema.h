// The crawl database's tables, and how those of an older format become today's.
#pragma once

#include "storage/sqlite.h"

namespace storage {

// The version of everything in a job folder.
inline constexpr int format_version = 2;
inline constexpr int application_id = 0x626c6d63;  // "blmc"

// For an empty database.
void create_tables(Connection& connection);
// Brings the database up to today's format. Each step is one transaction, so after a kill or a full
// disk the job is whole in one version or the next.
void migrate(Connection& connection);
// Makes an older database read like today's on this connection, and changes nothing in its file.
void present_as_current(Connection& connection);

}  // namespace storage
