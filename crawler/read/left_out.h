// The `left-out` export: a line for each URL that a link named, and that a rule kept from being
// fetched.
#pragma once

#include <span>

#include "crawler/read/line.h"
#include "crawler/read/output.h"
#include "storage/job_folder.h"

namespace crawler::inline read {

void export_left_out(std::span<const storage::JobFolder> folders, Dialect dialect, size_t memory,
                     Output& out);

}  // namespace crawler::inline read
