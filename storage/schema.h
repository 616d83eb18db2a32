// The crawl database's tables and views. docs/job-folder.md describes them.
#pragma once

#include "storage/sqlite.h"

namespace storage {

// The version of everything in a job folder.
inline constexpr int format_version = 2;
inline constexpr int application_id = 0x626c6d63;  // "blmc"

// Lets statements use names such as $fetched for the stored numbers, and $result for a row type's
// columns. The rest of this file needs them.
void define_names(Connection& connection);
// For an empty database.
void create_tables(Connection& connection);
void create_views(Connection& connection);

}  // namespace storage
