// The answers that jobs have stored, as far as they were committed when the reading began.
#pragma once

#include "crawler/read/pipeline.h"
#include "storage/job_folder.h"

namespace crawler::inline read {

// The latest answer for each URL, in the order of the records, if it passes the test.
CaptureSource job_captures(std::span<const storage::JobFolder> folders,
                           std::function<bool(const storage::PageRow&)> is_wanted);

// An answer of 2xx, of a type that does not rule it out.
bool may_be_page(const storage::Result& result);
bool may_be_style_sheet(const storage::Result& result);

}  // namespace crawler::inline read
