// How a database of an older format becomes today's, or is read as if it were.
#pragma once

#include <functional>

#include "storage/sqlite.h"

namespace storage {

// Takes the share of the work that is done, from 0 to 1.
using MigrationProgress = std::function<void(double)>;

// Takes the database from each version to the next. A step works in small transactions, and raises
// the version in its last, so after a kill or a full disk it is simply run again.
void migrate(Connection& connection, const MigrationProgress& progress);

// Makes an older database, or one whose migration was cut short, read like today's on this
// connection. It changes nothing in the file.
void present_as_current(Connection& connection);

}  // namespace storage
