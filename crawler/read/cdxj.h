// The index of a job's WARC files, in CDXJ: a line for each response and revisit.
#pragma once

#include <functional>
#include <span>

#include "crawler/web/surt.h"
#include "storage/job_folder.h"

namespace crawler::inline read {

struct IndexStyle {
  std::string (*key)(const Url& url) = pywb_key;
  // With milliseconds in the times and the algorithm in the digests, as ReplayWeb.page needs them
  // to find a revisit's original.
  bool is_for_wacz = false;
};

struct WarcFile {
  std::filesystem::path path;
  uint64_t length = 0;  // committed
};
// Throws if one is missing or short, or if two have one name.
std::vector<WarcFile> committed_warcs(std::span<const storage::JobFolder> folders);

// Gives `take` the lines in bytewise order, each with its line feed. They
// are read from the records themselves, up to each file's committed length.
void index_warcs(const std::vector<WarcFile>& warcs, IndexStyle style, size_t memory,
                 const std::function<void(std::string_view)>& take);

}  // namespace crawler::inline read
