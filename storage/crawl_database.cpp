#include "storage/crawl_database.h"

#include <fmt/core.h>

#include "storage/insert.h"
#include "storage/sha1.h"

namespace storage {

void CrawlDatabase::create(const std::filesystem::path& path) {
  Connection connection(path, Connection::Access::create);
  connection.script("PRAGMA synchronous = OFF; PRAGMA journal_mode = OFF");
  define_names(connection);
  create_tables(connection);
  connection.script("PRAGMA journal_mode = WAL");
}

CrawlDatabase::CrawlDatabase(const std::filesystem::path& path, const MigrationProgress& progress)
    : CrawlReader(path, Connection::Access::write) {
  connection_.script(
      "PRAGMA synchronous = NORMAL; PRAGMA secure_delete = OFF; PRAGMA wal_autocheckpoint = 16000;"
      "PRAGMA journal_size_limit = 134217728;");
  migrate(connection_, progress);  // What a power cut undoes of it is done again.
  // FULL syncs the log at each commit, so that nothing derived can get ahead of what is durable.
  connection_.script("PRAGMA synchronous = FULL");
}

void CrawlDatabase::transaction(const std::function<void()>& change) {
  connection_.run("BEGIN IMMEDIATE");
  try {
    change();
    connection_.run("COMMIT");
  } catch (...) {
    connection_.roll_back();
    queues_.rolled_back();
    throw;
  }
  queues_.committed();
}

void CrawlDatabase::checkpoint() {
  connection_.script("PRAGMA wal_checkpoint(PASSIVE)");
}

void CrawlDatabase::set_property(std::string_view name, std::string_view value) {
  connection_.run("REPLACE INTO properties VALUES (?, ?)", name, value);
}

bool CrawlDatabase::add_seeds(std::string_view lines, bool typed) {
  Sha1 sha1;
  sha1.add(lines);
  return connection_.run("INSERT OR IGNORE INTO seeds VALUES (NULL, ?, ?, ?)", sha1.finish(), typed,
                         lines) != 0;
}

void CrawlDatabase::write(const Batch& batch) {
  queues_.add(batch.urls);
  for (const UrlRow& url : batch.urls) {
    if (url.priority != 0)
      connection_.run("INSERT INTO priorities(url, priority) VALUES (?, ?)", url.row, url.priority);
  }
  insert<UrlRow>(connection_, batch.urls);
  insert<LeftOut>(connection_, batch.left_out);
  for (const FailedTry& failed : batch.failed_tries) replace(connection_, failed);
  const bool may_have_failed = has_failed_tries();
  for (const Page& page : batch.pages) {
    // It may have become a seed since it was leased.
    if (!queues_.remove({page.host, page.rank, page.row}))
      queues_.remove(queue_key(url(page.row).value()));
    if (may_have_failed) connection_.run("DELETE FROM failed_tries WHERE url = ?", page.row);
  }
  insert<Page>(connection_, batch.pages);
  for (const HostRow& host : batch.hosts) replace(connection_, host);
  for (const auto& fact : batch.facts) write(*fact);
  for (const Parcel& parcel : batch.parcels) {
    const ParcelTotals before = parcels_to(parcel.to);
    connection_.run(
        "INSERT INTO parcels(receiver, number, links_so_far, epoch, lines) VALUES (?, ?, ?, ?, ?)",
        parcel.to, before.parcels + 1, before.links + parcel.links,
        number_property(parcel_epoch_property), Blob{parcel.lines});
  }
  queues_.keep_up(batch.urls.size());
  if (batch.seed_chunks_admitted) set_property("seed_chunks_admitted", *batch.seed_chunks_admitted);
  if (batch.left_out_judged) set_property("left_out_judged", *batch.left_out_judged);
}

void CrawlDatabase::write(const Fact& fact) {
  std::visit([this](const auto& row) { replace(connection_, row); }, fact);
}

void CrawlDatabase::write(std::span<const WarcRow> warcs) {
  for (const WarcRow& warc : warcs) replace(connection_, warc);
}

void CrawlDatabase::write(const Counters& counters) {
  for (size_t i = 0; i < counter_names.size(); ++i) {
    connection_.run("REPLACE INTO counters VALUES (?, ?)", counter_names[i], counters.values[i]);
  }
}

void CrawlDatabase::promote(const UrlRow& url, const UrlRow& shortcut) {
  if (queues_.remove(queue_key(url)))
    queues_.add_again(
        {url.host, url.rank() + static_cast<Rank>(shortcut.depth - url.depth), url.row});
  connection_.run(
      "UPDATE urls SET depth = ?, referrer = ?, hops = ?, remote_referrer = ? WHERE id = ?",
      shortcut.depth, shortcut.referrer, shortcut.hops, OrNull{shortcut.remote_referrer}, url.row);
}

void CrawlDatabase::set_kind(Row row, UrlKind kind) {
  connection_.run("UPDATE urls SET kind = ? WHERE id = ?", kind, row);
}

void CrawlDatabase::judge_left_out_again() {
  connection_.script(
      "REPLACE INTO properties VALUES ('left_out_judged', 0), "
      "('left_out_to_judge', (SELECT max(id) FROM left_out))");
}

void CrawlDatabase::set_holder(const UrlRow& url, std::string_view holder, Counters& counters) {
  if (queues_.remove(queue_key(url))) ++counters[Counter::elsewhere];
  connection_.run("DELETE FROM failed_tries WHERE url = ?", url.row);
  connection_.run("REPLACE INTO elsewhere VALUES (?, ?)", url.row, holder);
}

void CrawlDatabase::take_back(const UrlRow& url, Counters& counters) {
  queues_.add_again(queue_key(url));
  counters[Counter::elsewhere] -= connection_.run("DELETE FROM elsewhere WHERE url = ?", url.row);
}

void CrawlDatabase::forget_holder(std::string_view holder) {
  connection_.run("UPDATE elsewhere SET holder = '' WHERE holder = ?", holder);
}

void CrawlDatabase::recount_pages() {
  connection_.script(
      "UPDATE hosts SET pages = 0; UPDATE hosts SET pages = counted FROM (SELECT host, count(*) AS "
      "counted FROM urls WHERE id IN "
      "(SELECT url FROM results WHERE outcome = $fetched UNION ALL SELECT url FROM elsewhere WHERE "
      "holder "
      "!= '') GROUP BY host) WHERE host = hosts.id");
}

void CrawlDatabase::name_sites(const std::function<SiteId(std::string_view url)>& site_of) {
  if (connection_.number("SELECT 1 FROM hosts WHERE site = 0 AND pages > 0") == 0) return;
  for (const UrlRow& url : urls()) {
    if (connection_.number("SELECT 1 FROM hosts WHERE id = ? AND site = 0", url.host) != 0)
      connection_.run("UPDATE hosts SET site = ? WHERE id = ?", site_of(url.url), url.host);
  }
}

void CrawlDatabase::set_error(Row row, std::string_view error) {
  connection_.run("UPDATE results SET reason = ?, error = ? WHERE url = ? AND outcome $stands",
                  Reason::other, error, row);
}

HostId CrawlDatabase::requeue(Row row, Counters& counters) {
  const Result replaced = result(row).value();
  const QueueKey key = queue_key(url(row).value());
  queues_.add_again(key);
  count(counters, replaced, -1);
  if (replaced.outcome == Outcome::fetched) {
    connection_.run("UPDATE hosts SET pages = pages - 1 WHERE id = ?", key.host);
  }
  connection_.run("UPDATE results SET outcome = $replaced WHERE url = ? AND outcome $stands", row);
  return key.host;
}

int64_t CrawlDatabase::requeue_failed(Counters& counters) {
  return requeue_all(
      "SELECT id, url FROM results WHERE id > ? AND (outcome = $failed OR outcome = $fetched AND "
      "is_passing_error(status)) ORDER BY id LIMIT 1",
      counters);
}

int64_t CrawlDatabase::requeue_skipped(Counters& counters) {
  // One with a status is a guess that was asked for, and proved wrong.
  return requeue_all(
      "SELECT id, url FROM results WHERE id > ? AND outcome = $skipped AND status = 0 ORDER BY id "
      "LIMIT 1",
      counters);
}

void CrawlDatabase::begin_pass() {
  connection_.run(
      "UPDATE results SET outcome = iif(outcome = $fetched AND NOT is_passing_error(status), "
      "$earlier, $replaced) "
      "WHERE id > ? AND outcome $stands",
      number_property("results_before"));
  queues_.add_every_url();
  connection_.script(
      "UPDATE hosts SET pages = 0; DELETE FROM failed_tries; DELETE FROM robots;"
      "UPDATE counters SET value = 0 WHERE name NOT IN ('seen', 'deepest');");
  set_property("left_out_to_judge", "0");  // Under new rules, the pass reads every page again.
  set_property("passes_before", pass());
  set_property("results_before", last_result());
}

int64_t CrawlDatabase::requeue_all(const char* sql, Counters& counters) {
  int64_t requeued = 0;
  for (int64_t after = 0;; ++requeued) {
    Row row = 0;
    {
      Query found = connection_.query(sql, after);
      if (!found.next()) return requeued;
      after = found.number(0);
      row = found.number(1);
    }
    requeue(row, counters);
  }
}

}  // namespace storage
