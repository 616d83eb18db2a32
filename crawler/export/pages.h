// The `pages` export: a line for each URL tried.
#pragma once

#include "crawler/export/line.h"
#include "crawler/export/output.h"
#include "storage/job_folder.h"

namespace crawler {

// Whether the last pass found it new, changed or gone.
bool has_changed(const storage::Result& result);

void export_pages(std::span<const storage::JobFolder> folders, bool only_changed, Dialect dialect,
                  Output& out);

}  // namespace crawler
