#include "crawler/read/audit.h"

#include <fmt/core.h>

#include "crawler/job/job_state.h"
#include "dedup/approximate_set.h"
#include "dedup/seen_set.h"
#include "dedup/snapshot.h"
#include "storage/warc_reader.h"
#include "storage/warc_writer.h"

namespace crawler::inline read {
namespace {

// Stands for a set of items, whatever their order, so that two sides are compared without sorting.
struct WarcTotals {
  int64_t count = 0;
  uint64_t sum = 0;

  void add(std::string_view item, uint64_t number) {
    ++count;
    sum += dedup::checksum(item, number);
  }
  bool operator==(const WarcTotals&) const = default;
};

// Results are committed in the order of their records, so both are walked once, side by side.
class WarcAudit {
 public:
  WarcAudit(const storage::JobFolder& folder, std::vector<storage::WarcRow> warcs)
      : folder_(folder.warcs()), warcs_(std::move(warcs)) {}

  void expect(const storage::PageRow& page) {
    const storage::WarcPlace& place = page.result.place;
    if (place.file == 0) return;
    std::optional<storage::WarcRecord> record;
    do {
      record = next();
    } while (record && std::pair(file_id_, record->offset) < std::pair(place.file, place.offset));
    if (!record || file_id_ != place.file || record->offset != place.offset ||
        record->field("warc-target-uri") != page.url ||
        record->field("warc-payload-digest") != page.result.digest) {
      throw std::runtime_error(
          fmt::format("{} does not hold the record that the database has for {} (file {}, byte {})",
                      folder_.string(), page.url, place.file, place.offset));
    }
  }

  // Reads the records that are left, and returns how many there were in all.
  int64_t finish() {
    while (next()) {
    }
    return records_;
  }

 private:
  std::optional<storage::WarcRecord> next() {
    while (true) {
      if (auto record = reader_ ? reader_->next() : std::nullopt) {
        ++records_;
        return record;
      }
      if (next_file_ == warcs_.size()) return std::nullopt;
      const storage::WarcRow& warc = warcs_[next_file_++];
      storage::require_committed_length(folder_, warc);
      reader_.emplace(folder_ / warc.name, warc.length);
      file_id_ = warc.id;
    }
  }

  std::filesystem::path folder_;
  std::vector<storage::WarcRow> warcs_;
  size_t next_file_ = 0;
  int64_t file_id_ = 0;
  std::optional<storage::WarcReader> reader_;
  int64_t records_ = 0;
};

void audit_warcs(const storage::JobFolder& folder, storage::CrawlReader& database, Audit& audit) {
  WarcAudit warcs(folder, database.warcs());
  database.for_each_result([&](const storage::PageRow& page) {
    warcs.expect(page);
    return true;
  });
  audit.records = warcs.finish();
  // After a crash, bytes past the commit are to be expected, and a resume sets them aside.
  if (database.number_property(property::run_is_open) != 0) return;
  for (const storage::WarcRow& warc : database.warcs()) {
    if (std::filesystem::file_size(folder.warcs() / warc.name) > warc.length) {
      audit.faults.push_back((folder.warcs() / warc.name).string() + " is longer than committed");
    }
  }
}

void audit_filter(const storage::JobFolder& folder, storage::CrawlReader& database, Audit& audit) {
  if (audit.urls == 0) return;
  const dedup::ApproximateSnapshot snapshot =
      dedup::read_approximate_snapshot(folder.seen(), job_key(database), UINT64_MAX);
  uint8_t is_present = snapshot.watermark <= audit.urls;
  database.for_each_url(0, [&](storage::Row row, std::string_view url) {
    if (row > snapshot.watermark || is_present == 0) return false;
    const dedup::Fingerprint key = snapshot.filter->fingerprint_of(url);
    snapshot.filter->test({&key, 1}, {&is_present, 1});
    return true;
  });
  if (is_present == 0)
    throw dedup::Damage(dedup::approximate_snapshot_path(folder.seen()),
                        "differs from the database");
}

void audit_seen_set(const storage::JobFolder& folder, storage::CrawlReader& database,
                    Audit& audit) {
  if (audit.urls == 0) return;
  const uint64_t key = job_key(database);
  const std::filesystem::path path = dedup::snapshot_path(folder.seen());
  const dedup::Snapshot snapshot = dedup::read_snapshot(path, key, UINT64_MAX);
  if (snapshot.shards.size() != dedup::shard_count) throw dedup::Damage(path, "is damaged");

  WarcTotals in_runs;
  for (const dedup::RunInfo& info : snapshot.runs) {
    const dedup::SortedRun run(folder.seen(), key, info);
    dedup::SortedRun::Cursor cursor(run);
    while (const auto entry = cursor.next()) {
      in_runs.add(storage::bytes_of(&entry->fingerprint), static_cast<uint64_t>(entry->row));
      if (!snapshot.shards[dedup::shard_of(entry->fingerprint)].filter.may_contain(
              entry->fingerprint)) {
        throw dedup::Damage(path, "has a filter that lacks a URL");
      }
    }
  }
  WarcTotals in_database;
  database.for_each_url(0, [&](storage::Row row, std::string_view url) {
    if (row > snapshot.watermark) return false;
    const dedup::Fingerprint fingerprint = dedup::fingerprint(url, key);
    in_database.add(storage::bytes_of(&fingerprint), static_cast<uint64_t>(row));
    return true;
  });
  if (in_runs != in_database) {
    audit.faults.push_back(
        fmt::format("the seen set in {} ({} URLs) differs from the database ({})",
                    folder.seen().string(), in_runs.count, in_database.count));
  }
}

}  // namespace

Audit audit_job(const storage::JobFolder& folder, storage::CrawlReader& database,
                const Settings& settings) {
  Audit audit{.urls = database.counters()[storage::Counter::seen]};
  for (const std::string& fault : database.inconsistencies()) {
    audit.faults.push_back(fmt::format("{}: {}", folder.database().string(), fault));
  }
  for (const auto check :
       {audit_warcs, settings.dedup_is_approximate ? audit_filter : audit_seen_set}) {
    try {
      check(folder, database, audit);
    } catch (const dedup::Damage& damage) {
      audit.faults.push_back(fmt::format("{}; a resume rebuilds the seen set", damage.what()));
    } catch (const std::runtime_error& error) {
      audit.faults.emplace_back(error.what());
    }
  }
  return audit;
}

}  // namespace crawler::inline read
