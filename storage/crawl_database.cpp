#include "storage/crawl_database.h"

#include <fmt/core.h>

#include "storage/bulk_insert.h"
#include "storage/sha1.h"

namespace storage {
namespace {

constexpr const char* schema = R"sql(
CREATE TABLE properties(name TEXT PRIMARY KEY, value) WITHOUT ROWID;
INSERT INTO properties VALUES ('filed_through', 0), ('filing_through', 0), ('filing_host', 0);
CREATE TABLE counters(name TEXT PRIMARY KEY, value INTEGER) WITHOUT ROWID;
CREATE TABLE seeds(id INTEGER PRIMARY KEY, digest TEXT, typed INTEGER, lines TEXT,
  UNIQUE(digest, typed));
CREATE TABLE urls(id INTEGER PRIMARY KEY, host INTEGER, url TEXT, referrer INTEGER, depth INTEGER,
  hops INTEGER, kind INTEGER, remote_referrer TEXT);
CREATE TABLE queue(host INTEGER, depth INTEGER, url INTEGER, PRIMARY KEY(host, depth, url))
  WITHOUT ROWID;
CREATE TABLE results(id INTEGER PRIMARY KEY, url INTEGER, outcome INTEGER, status INTEGER,
  error TEXT, warning TEXT, content_type TEXT, bytes INTEGER, redirect TEXT, redirect_url INTEGER,
  title TEXT, digest TEXT, fetched_at INTEGER, signals INTEGER, warc INTEGER, warc_offset INTEGER,
  warc_length INTEGER, change INTEGER, original INTEGER, etag TEXT, last_modified TEXT,
  rules INTEGER, depth INTEGER, latency INTEGER);
CREATE INDEX results_by_url ON results(url);
CREATE INDEX results_by_redirect ON results(redirect_url) WHERE redirect_url != 0;
CREATE TABLE setbacks(url INTEGER PRIMARY KEY, status INTEGER, error TEXT, at INTEGER);
CREATE TABLE hosts(id INTEGER PRIMARY KEY, pages INTEGER, last_request INTEGER,
  crawl_delay INTEGER, paused_until INTEGER, run INTEGER, failures INTEGER, stalled INTEGER,
  retry_at INTEGER);
CREATE TABLE notes(key TEXT PRIMARY KEY, value BLOB);
CREATE TABLE warcs(id INTEGER PRIMARY KEY, name TEXT, length INTEGER);
CREATE TABLE elsewhere(url INTEGER PRIMARY KEY, holder TEXT);
CREATE TABLE parcels(receiver TEXT, number INTEGER, links_so_far INTEGER, epoch INTEGER, lines BLOB);
CREATE UNIQUE INDEX parcels_by_receiver ON parcels(receiver, number, links_so_far);

CREATE VIEW arrivals AS
  SELECT host, depth, id AS url FROM urls u
  WHERE id > (SELECT value FROM properties WHERE name = 'filed_through')
    AND (id > (SELECT value FROM properties WHERE name = 'filing_through')
      OR host >= (SELECT value FROM properties WHERE name = 'filing_host'))
    AND NOT EXISTS (SELECT 1 FROM results r WHERE r.url = u.id AND r.outcome < 3)
    AND NOT EXISTS (SELECT 1 FROM elsewhere e WHERE e.url = u.id);
CREATE VIEW whole_queue AS SELECT * FROM queue UNION ALL SELECT * FROM arrivals;
CREATE VIEW known_urls AS
  SELECT u.id, u.url,
    substr(u.url, instr(u.url, '//') + 2, instr(substr(u.url, instr(u.url, '//') + 2), '/') - 1)
      AS host,
    CASE u.kind WHEN 0 THEN 'page' WHEN 1 THEN 'sitemap' ELSE 'asset' END AS kind,
    u.depth, coalesce(u.remote_referrer, (SELECT url FROM urls WHERE id = u.referrer)) AS referrer
  FROM urls u;
CREATE VIEW pages AS
  SELECT u.*, nullif(r.status, 0) AS status, r.error, r.warning, r.content_type, r.bytes,
    r.redirect, r.title, r.digest,
    strftime('%Y-%m-%dT%H:%M:%fZ', r.fetched_at / 1000.0, 'unixepoch') AS fetched_at,
    r.latency / 1000.0 AS latency_ms,
    CASE r.change WHEN 1 THEN 'new' WHEN 2 THEN 'changed' WHEN 3 THEN 'unchanged'
      WHEN 4 THEN 'gone' END AS change
  FROM results r CROSS JOIN known_urls u ON u.id = r.url WHERE r.outcome < 2;
CREATE VIEW skipped AS
  SELECT u.*, r.error AS reason
  FROM results r CROSS JOIN known_urls u ON u.id = r.url WHERE r.outcome = 2;
CREATE VIEW queued AS
  SELECT u.*, s.error AS last_error
  FROM whole_queue q CROSS JOIN known_urls u ON u.id = q.url
    LEFT JOIN setbacks s ON s.url = q.url;
)sql";

int64_t milliseconds_of(WallTime time) {
  return time.time_since_epoch().count();
}

}  // namespace

void CrawlDatabase::create(const std::filesystem::path& path) {
  Connection(path, Connection::Access::create)
      .script(fmt::format(
          "PRAGMA synchronous = OFF; PRAGMA journal_mode = OFF; BEGIN; PRAGMA application_id = {};"
          "PRAGMA user_version = {}; {} COMMIT; PRAGMA journal_mode = WAL;",
          application_id, format_version, schema));
}

CrawlDatabase::CrawlDatabase(const std::filesystem::path& path)
    : CrawlReader(path, Connection::Access::write) {
  // FULL syncs the log at each commit, so that nothing derived can get ahead of what is durable.
  connection_.script(
      "PRAGMA synchronous = FULL; PRAGMA secure_delete = OFF; PRAGMA wal_autocheckpoint = 16000;"
      "PRAGMA journal_size_limit = 134217728;");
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
    connection_.run("REPLACE INTO hosts VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", host.id, host.pages,
                    milliseconds_of(host.last_request), host.crawl_delay.count(),
                    milliseconds_of(host.paused_until), host.run, host.failures, host.stalled,
                    milliseconds_of(host.retry_at));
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
  queues_.remove({page.host, page.depth, page.row});
  connection_.run("INSERT INTO results VALUES (NULL,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?)",
                  page.row, result.outcome, result.status, OrNull{result.error},
                  OrNull{result.warning}, OrNull{result.content_type}, result.bytes,
                  OrNull{result.redirect}, result.redirect_row, OrNull{result.title},
                  OrNull{result.digest}, milliseconds_of(result.fetched_at), result.signals,
                  result.place.file, result.place.offset, result.place.length, result.change,
                  result.original, OrNull{result.etag}, OrNull{result.last_modified}, result.rules,
                  result.depth, result.latency.count());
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
  return requeue_all("SELECT id, url FROM results WHERE id > ? AND outcome = 2 ORDER BY id LIMIT 1",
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
