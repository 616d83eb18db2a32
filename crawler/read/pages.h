// The `pages` export: a line for each URL tried.
#pragma once

#include "crawler/read/line.h"
#include "crawler/read/output.h"
#include "storage/job_folder.h"

namespace crawler::inline read {

// Whether the last pass found it new, changed or gone.
bool has_changed(const storage::Result& result);

void export_pages(std::span<const storage::JobFolder> folders, bool only_changed, Dialect dialect,
                  Output& out);

}  // namespace crawler::inline read
