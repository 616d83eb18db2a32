#include "storage/crawl_database.h"

#include <fmt/core.h>

#include "storage/bulk_insert.h"
#include "storage/sha1.h"

namespace storage {
namespace {

int64_t milliseconds_of(WallTime time) {
  return time.time_since_epoch().count();
}

}  // namespace

void CrawlDatabase::create(const std::filesystem::path& path) {
  Connection connection(path, Connection::Access::create);
  connection.script("PRAGMA synchronous = OFF; PRAGMA journal_mode = OFF");
  create_tables(connection);
  connection.script("PRAGMA journal_mode = WAL");
}

CrawlDatabase::CrawlDatabase(const std::filesystem::path& path)
    : CrawlReader(path, Connection::Access::write) {
  // FULL syncs the log at each commit, so that nothing derived can get ahead of what is durable.
  connection_.script(
      "PRAGMA synchronous = FULL; PRAGMA secure_delete = OFF; PRAGMA wal_autocheckpoint = 16000;"
      "PRAGMA journal_size_limit = 134217728;");
  migrate(connection_);
}

void CrawlDatabase::set_cache_size(size_t bytes) {
  connection_.script(fmt::format("PRAGMA cache_size = -{}", bytes / 1024));
}

void CrawlDatabase::transaction(const std::function<void()>& change) {
  connection_.run("BEGIN IMMEDIATE");
  try {
    change();
    connection_.run("COMMIT");
  } catch (...) {
    connection_.roll_back();
    queues_.forget();
    throw;
  }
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
  write_urls(batch.urls);
  static const BulkInsert into_left_out("left_out", "(NULL,?,?,?,?,?,?,?)");
  into_left_out.run(connection_, std::span(batch.left_out), [](Query& insert, const LeftOut& out) {
    insert.bind(out.link.url, out.link.referrer, out.link.depth, out.link.hops, out.link.kind,
                counter_names[static_cast<size_t>(out.reason)], OrNull{out.guard});
  });
  for (const Setback& setback : batch.setbacks) {
    connection_.run("REPLACE INTO setbacks VALUES (?, ?, ?, ?)", setback.row, setback.status,
                    OrNull{setback.error}, milliseconds_of(setback.at));
  }
  const bool may_have_setback = has_setbacks();
  for (const Page& page : batch.pages) {
    write_page(page);
    if (may_have_setback) connection_.run("DELETE FROM setbacks WHERE url = ?", page.row);
  }
  for (const HostRow& host : batch.hosts) {
    connection_.run("REPLACE INTO hosts VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", host.id, host.pages,
                    milliseconds_of(host.last_request), host.crawl_delay.count(),
                    milliseconds_of(host.paused_until), host.run, host.failures, host.stalled,
                    milliseconds_of(host.retry_at), host.last_served);
  }
  for (const Note& note : batch.notes) {
    connection_.run(
        "INSERT INTO notes VALUES (?, ?) ON CONFLICT DO UPDATE SET value = excluded.value",
        note.key, Blob{*note.value});
  }
  for (const Parcel& parcel : batch.parcels) {
    const ParcelTotals before = parcels_to(parcel.to);
    connection_.run("INSERT INTO parcels VALUES (?, ?, ?, ?, ?)", parcel.to, before.parcels + 1,
                    before.links + parcel.links, number_property(parcel_epoch_property),
                    Blob{parcel.lines});
  }
  queues_.keep_up(batch.urls.size());
  if (batch.seed_chunks_admitted) {
    set_property("seed_chunks_admitted", std::to_string(*batch.seed_chunks_admitted));
  }
  if (batch.left_out_judged)
    set_property("left_out_judged", std::to_string(*batch.left_out_judged));
}

void CrawlDatabase::write_urls(std::span<const UrlRow> urls) {
  for (const UrlRow& url : urls) queues_.add(queue_key(url));
  static const BulkInsert into_urls("urls", "(?,?,?,?,?,?,?,?)");
  into_urls.run(connection_, urls, [](Query& insert, const UrlRow& url) {
    insert.bind(url.row, url.host, url.url, url.referrer, url.depth, url.hops, url.kind,
                OrNull{url.remote_referrer});
  });
}

void CrawlDatabase::write_page(const Page& page) {
  const Result& result = page.result;
  // It may have become a seed since it was leased.
  if (!queues_.remove({page.host, page.depth, page.row}))
    queues_.remove(queue_key(url(page.row).value()));
  connection_.run(
      "INSERT INTO results VALUES (NULL,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?)", page.row,
      result.outcome, result.status, OrNull{result.error}, OrNull{result.warning},
      OrNull{result.content_type}, result.bytes, OrNull{result.redirect}, result.redirect_row,
      OrNull{result.title}, OrNull{result.digest}, milliseconds_of(result.fetched_at),
      result.signals, result.place.file, result.place.offset, result.place.length, result.change,
      result.original, Verbatim{result.etag}, Verbatim{result.last_modified}, result.rules,
      result.depth, result.latency.count(), result.marks);
}

void CrawlDatabase::write(std::span<const WarcRow> warcs) {
  for (const WarcRow& warc : warcs) {
    connection_.run("REPLACE INTO warcs VALUES (?, ?, ?)", warc.id, warc.name, warc.length);
  }
}

void CrawlDatabase::write(const Counters& counters) {
  for (size_t i = 0; i < counter_names.size(); ++i) {
    connection_.run("REPLACE INTO counters VALUES (?, ?)", counter_names[i], counters.values[i]);
  }
}

void CrawlDatabase::promote(const UrlRow& url, const UrlRow& shortcut) {
  if (queues_.remove(queue_key(url))) queues_.add({url.host, shortcut.depth, url.row});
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
  connection_.run("DELETE FROM setbacks WHERE url = ?", url.row);
  connection_.run("REPLACE INTO elsewhere VALUES (?, ?)", url.row, holder);
}

void CrawlDatabase::take_back(const UrlRow& url, Counters& counters) {
  queues_.add(queue_key(url));
  counters[Counter::elsewhere] -= connection_.run("DELETE FROM elsewhere WHERE url = ?", url.row);
}

void CrawlDatabase::forget_holder(std::string_view holder) {
  connection_.run("UPDATE elsewhere SET holder = '' WHERE holder = ?", holder);
}

void CrawlDatabase::recount_pages() {
  connection_.script(
      "UPDATE hosts SET pages = 0; UPDATE hosts SET pages = counted FROM (SELECT host, count(*) AS "
      "counted FROM urls WHERE id IN "
      "(SELECT url FROM results WHERE outcome = 0 UNION ALL SELECT url FROM elsewhere WHERE holder "
      "!= '') GROUP BY host) WHERE host = hosts.id");
}

void CrawlDatabase::set_error(Row row, std::string_view error) {
  connection_.run("UPDATE results SET error = ? WHERE url = ? AND outcome < 3", error, row);
}

HostId CrawlDatabase::requeue(Row row, Counters& counters) {
  const Result replaced = result(row).value();
  const QueueKey key = queue_key(url(row).value());
  queues_.add(key);
  count(counters, replaced, -1);
  if (replaced.outcome == Outcome::fetched) {
    connection_.run("UPDATE hosts SET pages = pages - 1 WHERE id = ?", key.host);
  }
  connection_.run("UPDATE results SET outcome = 3 WHERE url = ? AND outcome < 3", row);
  return key.host;
}

int64_t CrawlDatabase::requeue_failed(Counters& counters) {
  return requeue_all(
      "SELECT id, url FROM results WHERE id > ? AND (outcome = 1 OR outcome = 0 AND "
      "is_passing_error(status)) ORDER BY id LIMIT 1",
      counters);
}

int64_t CrawlDatabase::requeue_skipped(Counters& counters) {
  // One with a status is a guess that was asked for, and proved wrong.
  return requeue_all(
      "SELECT id, url FROM results WHERE id > ? AND outcome = 2 AND status = 0 ORDER BY id LIMIT 1",
      counters);
}

void CrawlDatabase::begin_pass() {
  connection_.run(
      "UPDATE results SET outcome = iif(outcome = 0 AND NOT is_passing_error(status), 4, 3) "
      "WHERE id > ? AND outcome < 3",
      number_property("results_before"));
  queues_.add_every_url();
  connection_.script(
      "UPDATE hosts SET pages = 0; DELETE FROM setbacks;"
      "UPDATE counters SET value = 0 WHERE name NOT IN ('seen', 'deepest');");
  set_property("left_out_to_judge", "0");  // Under new rules, the pass reads every page again.
  set_property("passes_before", std::to_string(pass()));
  set_property("results_before", std::to_string(last_result()));
}

void CrawlDatabase::forget_notes(std::string_view prefix) {
  connection_.run("DELETE FROM notes WHERE substr(key, 1, ?) = ?", prefix.size(), prefix);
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
