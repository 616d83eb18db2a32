// A job as one WACZ 1.1.1 file: its WARCs, their index, its pages and a manifest of hashes.
#pragma once

#include "storage/job_folder.h"

namespace crawler::inline read {

void export_wacz(std::span<const storage::JobFolder> folders, const storage::File& output,
                 size_t memory);

}  // namespace crawler::inline read
