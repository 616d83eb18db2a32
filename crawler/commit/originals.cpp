#include "crawler/commit/originals.h"

#include "crawler/console/interrupted.h"
#include "crawler/job/job_state.h"

namespace crawler::inline commit {
namespace {

// Below this a revisit saves too little to be worth tying two URLs together.
constexpr uint64_t least_shared_bytes = 512;
// Fewer rows than this are read again at the next start sooner than they are saved.
constexpr int64_t least_rows_to_save = 50'000;

// A result has two rows in the set, one for each kind of key.
int64_t first_row_of(int64_t result) {
  return 2 * result;
}
int64_t result_of(int64_t row) {
  return row / 2;
}

}  // namespace

bool can_be_original(const storage::Result& result) {
  // Replay tools follow a redirect's record without looking for a payload, and pass over a 5xx.
  const int kind = result.status / 100;
  return (kind == 2 || kind == 4) && result.original == 0 && result.bytes > 0 &&
         !result.digest.empty() && result.error.empty();
}

Originals::Originals(const storage::JobFolder& folder, storage::CrawlReader& database,
                     const Budget& budget, storage::SpoolSpace& spools, bool rebuild,
                     const std::stop_token& stop)
    : database_(database), spools_(spools), key_(~job_key(database)) {
  const std::filesystem::path place = folder.seen() / "payloads";
  std::filesystem::create_directory(place);
  const bool goes_on = !rebuild && std::filesystem::exists(dedup::snapshot_path(place));
  set_ = std::make_unique<dedup::SeenSet>(
      dedup::SeenSetOptions{.folder = place,
                            .key = key_,
                            .filter_bytes = budget.payloads / 2,
                            .memtable_bytes = std::min(budget.payloads / 2, budget.memtables)},
      goes_on ? dedup::SeenSet::Start::from_snapshot : dedup::SeenSet::Start::empty);
  last_row_ = set_->watermark();
  if (result_of(last_row_) > database.last_result())
    throw dedup::Damage(place, "is newer than the database");

  set_->commit(INT64_MAX);  // It is given nothing that is not.
  database.for_each_stored(result_of(last_row_) - 1, [&](const storage::PageRow& page) {
    if (stop.stop_requested()) throw Interrupted();
    if (!can_be_original(page.result)) return true;
    for (const dedup::Entry& key : keys_of(page.url, page.result)) {
      if (!set_->find(key.fingerprint)) add(key);
    }
    return true;
  });
}

std::vector<dedup::Entry> Originals::keys_of(std::string_view url,
                                             const storage::Result& result) const {
  // With the status and the type, since replay tools may serve a revisit with its original's head.
  const dedup::Fingerprint content = dedup::fingerprint(
      result.digest,
      dedup::checksum(result.content_type, key_ + static_cast<uint64_t>(result.status)));
  dedup::Fingerprint version = dedup::fingerprint(url, content.low);
  version.high ^= content.high;
  if (result.bytes < least_shared_bytes) return {{version, first_row_of(result.id)}};
  return {{version, first_row_of(result.id)}, {content, first_row_of(result.id) + 1}};
}

int64_t Originals::find(std::span<const dedup::Entry> keys) {
  for (const dedup::Entry& key : keys) {
    if (const auto row = uncommitted_by_key_.find(key.fingerprint)) return result_of(*row);
    if (const auto row = set_->find(key.fingerprint)) return result_of(*row);
  }
  return 0;
}

int64_t Originals::revisit_known(storage::Batch& batch) {
  const int64_t first_id = database_.last_result() + 1;
  int64_t id = first_id;
  int64_t revisits = 0;
  for (storage::Page& page : batch.pages) {
    storage::Result& result = page.result;
    result.id = id++;
    if (!page.exchange) continue;
    storage::Exchange& exchange = *page.exchange;
    const bool was_not_modified = result.original != 0;
    if (!was_not_modified) {
      const std::vector<dedup::Entry> keys = keys_of(exchange.url, result);
      result.original = find(keys);
      if (result.original == 0) {
        for (const dedup::Entry& key : keys)
          uncommitted_by_key_.add(uncommitted_.emplace_back(key));
        continue;
      }
    }
    storage::Revisit revisit{.digest = result.digest, .was_not_modified = was_not_modified};
    if (result.original >= first_id) {
      const storage::Exchange& original = *batch.pages[result.original - first_id].exchange;
      std::tie(revisit.url, revisit.date) = std::tie(original.url, original.date);
    } else {
      const storage::PageRow original = database_.stored(result.original);
      std::tie(revisit.url, revisit.date) = std::tie(original.url, original.result.fetched_at);
    }
    if (!encoder_) encoder_.emplace();
    page.records = storage::Spool(spools_);
    page.records.expect(1536);
    encoder_->encode_revisit(exchange, revisit, page.records);
    ++revisits;
  }
  return revisits;
}

void Originals::committed() {
  for (const dedup::Entry& key : uncommitted_) add(key);
  uncommitted_.clear();
  uncommitted_by_key_ = {};
  set_->check();
}

void Originals::add(const dedup::Entry& key) {
  set_->restore(key);
  last_row_ = key.row;
}

void Originals::save() {
  if (last_row_ - set_->watermark() >= least_rows_to_save) set_->save();
}

}  // namespace crawler::inline commit
