#include "storage/schema.h"

#include <fmt/format.h>

#include "storage/rows.h"

namespace storage {
namespace {

// A new database is made in this form and then migrated, so that every job has the same tables.
constexpr const char* version_1 = R"sql(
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

// Version 1 did not note the pages whose links it left unread. Where there can be any, every page
// is taken for one.
int marks_of_version_1(Connection& connection) {
  const bool may_have_any =
      connection.number(
          "SELECT instr(value, '\"outside-links\"') FROM properties WHERE name = 'settings'") != 0;
  return may_have_any ? Mark::outside : 0;
}

constexpr const char* left_out_columns =
    "(id INTEGER PRIMARY KEY, url TEXT, referrer INTEGER, depth INTEGER, hops INTEGER, kind "
    "INTEGER, reason TEXT, guard TEXT)";

// No row is rewritten, so this takes the same few milliseconds for a job of any size.
void from_1_to_2(Connection& connection) {
  connection.script(fmt::format(R"sql(
BEGIN IMMEDIATE;
ALTER TABLE results ADD COLUMN marks INTEGER DEFAULT {};
ALTER TABLE hosts ADD COLUMN last_served INTEGER DEFAULT 0;
CREATE TABLE left_out{};
INSERT INTO properties SELECT 'results_without_left_out', coalesce(max(id), 0) FROM results;
INSERT INTO properties SELECT 'rules_applied', value FROM properties WHERE name = 'rules';

DROP VIEW known_urls;
CREATE VIEW known_urls AS
  SELECT u.id, u.url,
    substr(u.url, instr(u.url, '//') + 2, instr(substr(u.url, instr(u.url, '//') + 2), '/') - 1)
      AS host,
    CASE u.kind WHEN 0 THEN 'page' WHEN 2 THEN 'asset' ELSE 'sitemap' END AS kind,
    u.depth, coalesce(u.remote_referrer, (SELECT url FROM urls WHERE id = u.referrer)) AS referrer
  FROM urls u;
DROP VIEW pages;
CREATE VIEW pages AS
  SELECT u.*, nullif(r.status, 0) AS status, r.error, r.warning, r.content_type, r.bytes,
    r.redirect, r.title, r.digest,
    strftime('%Y-%m-%dT%H:%M:%fZ', r.fetched_at / 1000.0, 'unixepoch') AS fetched_at,
    r.latency / 1000.0 AS latency_ms,
    CASE r.change WHEN 1 THEN 'new' WHEN 2 THEN 'changed' WHEN 3 THEN 'unchanged'
      WHEN 4 THEN 'gone' WHEN 5 THEN 'unchanged' END AS change
  FROM results r CROSS JOIN known_urls u ON u.id = r.url WHERE r.outcome < 2;

PRAGMA user_version = 2;
COMMIT;
)sql",
                                marks_of_version_1(connection), left_out_columns));
}

int64_t version_of(Connection& connection) {
  return connection.number("PRAGMA user_version");
}

}  // namespace

void create_tables(Connection& connection) {
  connection.script(
      fmt::format("BEGIN; PRAGMA application_id = {}; PRAGMA user_version = 1; {} COMMIT;",
                  application_id, version_1));
  migrate(connection);
}

void migrate(Connection& connection) {
  if (version_of(connection) == 1) from_1_to_2(connection);
}

void present_as_current(Connection& connection) {
  if (version_of(connection) != 1) return;
  // A temporary view or table hides the file's own of that name.
  connection.script(fmt::format(
      "PRAGMA temp_store = MEMORY; CREATE TEMP VIEW results AS SELECT *, 0 AS marks FROM "
      "main.results; CREATE TEMP VIEW hosts AS SELECT *, 0 AS last_served FROM main.hosts; CREATE "
      "TEMP TABLE left_out{};",
      left_out_columns));
}

}  // namespace storage
