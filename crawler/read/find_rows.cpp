#include "crawler/read/find_rows.h"

#include <unordered_map>

#include "crawler/job/job_state.h"
#include "dedup/seen_set.h"
#include "dedup/snapshot.h"

namespace crawler::inline read {

// Through the runs, and then the rows past their watermark.
std::vector<storage::Row> find_rows(const std::vector<std::string>& urls,
                                    const storage::JobFolder& folder,
                                    storage::CrawlReader& database) {
  std::unordered_map<std::string_view, storage::Row> rows;
  for (const std::string& url : urls) rows.emplace(url, 0);
  size_t missing = rows.size();
  const auto note = [&](storage::Row& place, storage::Row row) {
    missing -= std::exchange(place, row) == 0 ? 1 : 0;
  };

  const uint64_t key = job_key(database);
  storage::Row watermark = 0;
  try {
    const dedup::Snapshot snapshot =
        dedup::read_snapshot(dedup::snapshot_path(folder.seen()), key, 0);
    for (const dedup::RunInfo& info : snapshot.runs) {
      const dedup::SortedRun run(folder.seen(), key, info);
      for (auto& [url, row] : rows) {
        if (const auto found = run.find(dedup::fingerprint(url, key))) note(row, *found);
      }
    }
    watermark = snapshot.watermark;
  } catch (const std::runtime_error&) {
    // Ignored: a run is damaged, or a running crawl has merged it away. The database alone is
    // slower, and as right.
  }
  database.for_each_url(watermark, [&](storage::Row row, std::string_view known) {
    if (const auto found = rows.find(known); found != rows.end()) note(found->second, row);
    return missing > 0;
  });

  std::vector<storage::Row> found;
  found.reserve(urls.size());
  for (const std::string& url : urls) found.push_back(rows[url]);
  return found;
}

std::vector<storage::LeftOutRow> without_known(const std::vector<storage::LeftOutRow>& links,
                                               const storage::JobFolder& folder,
                                               storage::CrawlReader& database) {
  std::vector<std::string> urls;
  urls.reserve(links.size());
  for (const storage::LeftOutRow& link : links) urls.push_back(link.link.url);
  const std::vector<storage::Row> rows = find_rows(urls, folder, database);
  std::vector<storage::LeftOutRow> left;
  for (size_t i = 0; i < links.size(); ++i) {
    if (rows[i] == 0 && links[i].link.kind != storage::UrlKind::guess) left.push_back(links[i]);
  }
  return left;
}

}  // namespace crawler::inline read
