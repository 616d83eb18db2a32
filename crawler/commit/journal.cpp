#include "crawler/commit/journal.h"

namespace crawler::inline commit {

namespace {

size_t cost_of(const storage::Spool& records) {
  // Records have memory of their own, and are counted so that a commit comes before they spill out
  // of it. Each that has spilt holds a descriptor.
  return records.on_disk() ? 128 << 10 : records.size();
}

}  // namespace

template <class T>
void Journal::append(std::vector<T>& entries, T entry, size_t bytes) {
  entries.push_back(std::move(entry));
  // A vector that doubles takes up to twice its elements' size, and each string a block of the
  // heap.
  grow(2 * sizeof(T) + 48 + bytes);
}

void Journal::grow(size_t bytes) {
  const size_t before = std::exchange(bytes_, bytes_ + bytes);
  if (before < capacity_ / 2 && bytes_ >= capacity_ / 2) bell_.ring();
  if (bytes_ >= capacity_ && !is_full_.exchange(true)) frontier_.set_journal_full(true);
}

bool Journal::wait_for_room(Source source) {
  const size_t limit = capacity_ / (source == Source::seeds ? 2 : 1);
  std::unique_lock lock(mutex_);
  has_room_.wait(lock, [&] { return is_closed_ || bytes_ < limit; });
  return !is_closed_;
}

storage::Row Journal::add_url(storage::UrlRow url, std::string_view referrer) {
  const size_t bytes = url.url.size() + url.remote_referrer.size();
  const std::lock_guard lock(mutex_);
  const storage::Row row = storage::number(url, counters_);
  frontier_.offer(url, referrer);
  append(batch_.urls, std::move(url), bytes);
  return row;
}

void Journal::add_shortcut(storage::UrlRow known) {
  const std::lock_guard lock(mutex_);
  append(batch_.shortcuts, std::move(known), 0);
}

void Journal::add_left_out(storage::LeftOut link) {
  const size_t bytes = link.link.url.size() + link.guard.size();
  const std::lock_guard lock(mutex_);
  append(batch_.left_out, std::move(link), bytes);
}

void Journal::add_fact(std::shared_ptr<const storage::Fact> fact) {
  const size_t bytes = 2 * sizeof(storage::Fact) + storage::text_bytes_of(*fact);
  const std::lock_guard lock(mutex_);
  append(batch_.facts, std::move(fact), bytes);
}

void Journal::add_failed_try(storage::Row row, storage::FailedTry failed) {
  failed.row = row;
  const size_t bytes = failed.error.size();
  const std::lock_guard lock(mutex_);
  append(batch_.failed_tries, std::move(failed), bytes);
}

void Journal::add_records(storage::Spool records) {
  const size_t bytes = cost_of(records);
  const std::lock_guard lock(mutex_);
  if (bytes > 0) append(batch_.other_records, std::move(records), bytes);
}

void Journal::post(const std::string& worker, std::string_view line) {
  const std::lock_guard lock(mutex_);
  batch_.post(worker, line);
  grow(2 * line.size());
}

void Journal::count(const storage::Counters& more) {
  const std::lock_guard lock(mutex_);
  counters_ += more;
}

void Journal::seeds_admitted(int64_t chunks) {
  const std::lock_guard lock(mutex_);
  batch_.seed_chunks_admitted = chunks;
  bell_.ring();
}

void Journal::left_out_judged(int64_t id, const storage::Counters& more) {
  const std::lock_guard lock(mutex_);
  counters_ += more;
  batch_.left_out_judged = id;
}

void Journal::finish(frontier::Lease lease, storage::Page page, const storage::Counters& more,
                     frontier::Time now) {
  const storage::UrlRow& url = lease.task.url;
  const storage::Result& result = page.result;
  page.row = url.row;
  page.host = url.host;
  page.rank = url.rank();
  page.is_seed = url.is_seed();
  page.kind = url.kind;
  const size_t bytes = result.title.size() + result.redirect.size() + result.content_type.size() +
                       result.etag.size() + cost_of(page.records) +
                       (page.exchange ? page.exchange->memory() : 0);
  const std::lock_guard lock(mutex_);
  counters_ += more;
  storage::count(counters_, result);
  frontier_.finish(std::move(lease), result, more[storage::Counter::bytes], now);
  append(batch_.pages, std::move(page), bytes);
}

bool Journal::wants_commit() const {
  const std::lock_guard lock(mutex_);
  return bytes_ >= capacity_ / 2 || frontier_.awaits_commit(batch_.empty());
}

storage::Batch Journal::take() {
  const std::lock_guard lock(mutex_);
  storage::Batch batch = std::exchange(batch_, {});
  batch.counters = counters_;
  batch.hosts = frontier_.take_changed_hosts();
  bytes_ = 0;
  if (is_full_.exchange(false)) frontier_.set_journal_full(false);
  has_room_.notify_all();
  return batch;
}

frontier::Ending Journal::ending() {
  const std::lock_guard lock(mutex_);
  return batch_.empty() ? frontier_.ending() : frontier::Ending::none;
}

storage::Counters Journal::counters() const {
  const std::lock_guard lock(mutex_);
  return counters_;
}

void Journal::close() {
  const std::lock_guard lock(mutex_);
  is_closed_ = true;
  has_room_.notify_all();
}

}  // namespace crawler::inline commit
