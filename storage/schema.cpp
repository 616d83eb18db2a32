#include "storage/schema.h"

#include <fmt/format.h>

#include <utility>

#include "storage/rows.h"

namespace storage {
namespace {

constexpr const char* tables = R"sql(
CREATE TABLE properties(name TEXT PRIMARY KEY, value) WITHOUT ROWID;
INSERT INTO properties VALUES ('filed_through', 0), ('filing_through', 0), ('filing_host', 0),
  ('results_without_left_out', 0);
CREATE TABLE counters(name TEXT PRIMARY KEY, value INTEGER) WITHOUT ROWID;
CREATE TABLE seeds(id INTEGER PRIMARY KEY, digest TEXT, typed INTEGER, lines TEXT,
  UNIQUE(digest, typed));
CREATE TABLE urls(id INTEGER PRIMARY KEY, host INTEGER, url TEXT, referrer INTEGER, depth INTEGER,
  hops INTEGER, kind INTEGER, remote_referrer TEXT);
CREATE TABLE priorities(url INTEGER PRIMARY KEY, priority INTEGER);
CREATE TABLE queue(host INTEGER, rank INTEGER, url INTEGER, PRIMARY KEY(host, rank, url))
  WITHOUT ROWID;
CREATE TABLE results(id INTEGER PRIMARY KEY, url INTEGER, outcome INTEGER, status INTEGER,
  error TEXT, warning TEXT, content_type TEXT, bytes INTEGER, redirect TEXT, redirect_url INTEGER,
  title TEXT, digest TEXT, fetched_at INTEGER, marks INTEGER, warc INTEGER, warc_offset INTEGER,
  warc_length INTEGER, change INTEGER, original INTEGER, etag TEXT, last_modified TEXT,
  rules INTEGER, depth INTEGER, latency INTEGER, reason INTEGER);
CREATE INDEX results_by_url ON results(url);
CREATE INDEX results_by_redirect ON results(redirect_url) WHERE redirect_url != 0;
CREATE TABLE failed_tries(url INTEGER PRIMARY KEY, status INTEGER, error TEXT, at INTEGER,
  reason INTEGER);
CREATE TABLE left_out(id INTEGER PRIMARY KEY, url TEXT, referrer INTEGER, depth INTEGER,
  hops INTEGER, kind INTEGER, reason INTEGER, guard TEXT);
CREATE TABLE hosts(id INTEGER PRIMARY KEY, pages INTEGER, last_request INTEGER,
  crawl_delay INTEGER, paused_until INTEGER, run INTEGER, failures INTEGER, stalled INTEGER,
  retry_at INTEGER, last_served INTEGER, site INTEGER);
CREATE INDEX hosts_by_site ON hosts(site) WHERE site != 0;
CREATE TABLE robots(origin TEXT PRIMARY KEY, expires INTEGER, file);
CREATE TABLE cookies(site TEXT PRIMARY KEY, lines);
CREATE TABLE traps(host TEXT PRIMARY KEY, url TEXT, sign TEXT);
CREATE TABLE witnesses(origin TEXT PRIMARY KEY, best TEXT, best_has_logout INTEGER, latest TEXT);
CREATE TABLE folder_seeds(url TEXT PRIMARY KEY) WITHOUT ROWID;
CREATE TABLE guarded_urls(url TEXT PRIMARY KEY) WITHOUT ROWID;
CREATE TABLE warcs(id INTEGER PRIMARY KEY, name TEXT, length INTEGER);
CREATE TABLE elsewhere(url INTEGER PRIMARY KEY, holder TEXT);
CREATE TABLE parcels(receiver TEXT, number INTEGER, links_so_far INTEGER, epoch INTEGER, lines BLOB);
CREATE UNIQUE INDEX parcels_by_receiver ON parcels(receiver, number, links_so_far);
CREATE TABLE receipts(sender TEXT PRIMARY KEY, number INTEGER, handed_epoch INTEGER) WITHOUT ROWID;
)sql";

constexpr const char* views = R"sql(
CREATE VIEW arrivals AS
  SELECT host, $rank AS rank, id AS url FROM urls u
  WHERE id > (SELECT value FROM properties WHERE name = 'filed_through')
    AND (id > (SELECT value FROM properties WHERE name = 'filing_through')
      OR host >= (SELECT value FROM properties WHERE name = 'filing_host'))
    AND NOT EXISTS (SELECT 1 FROM results r WHERE r.url = u.id AND r.outcome $stands)
    AND NOT EXISTS (SELECT 1 FROM elsewhere e WHERE e.url = u.id);
CREATE VIEW whole_queue AS SELECT * FROM queue UNION ALL SELECT * FROM arrivals;
CREATE VIEW known_urls AS
  SELECT u.id, u.url,
    substr(u.url, instr(u.url, '//') + 2, instr(substr(u.url, instr(u.url, '//') + 2), '/') - 1)
      AS host,
    CASE u.kind WHEN $page THEN 'page' WHEN $asset THEN 'asset' ELSE 'sitemap' END AS kind,
    u.depth, $referrer AS referrer
  FROM urls u;
CREATE VIEW pages AS
  SELECT u.*, nullif(r.status, 0) AS status, r.error, r.warning, r.content_type, r.bytes,
    r.redirect, r.title, r.digest,
    strftime('%Y-%m-%dT%H:%M:%fZ', r.fetched_at / 1000.0, 'unixepoch') AS fetched_at,
    r.latency / 1000.0 AS latency_ms,
    CASE r.change WHEN $added THEN 'new' WHEN $changed THEN 'changed' WHEN $gone THEN 'gone'
      WHEN $unchanged THEN 'unchanged' WHEN $bytes_only THEN 'unchanged' END AS change
  FROM results r CROSS JOIN known_urls u ON u.id = r.url WHERE r.outcome IN ($fetched, $failed);
CREATE VIEW skipped AS
  SELECT u.*, r.error AS reason
  FROM results r CROSS JOIN known_urls u ON u.id = r.url WHERE r.outcome = $skipped;
CREATE VIEW queued AS
  SELECT u.*, f.error AS last_error
  FROM whole_queue q CROSS JOIN known_urls u ON u.id = q.url
    LEFT JOIN failed_tries f ON f.url = q.url;
)sql";

Connection::Macros make_names() {
  const auto number = [](auto value) { return std::to_string(std::to_underlying(value)); };
  const std::string priority = "coalesce((SELECT priority FROM priorities WHERE url = u.id), 0)";
  const std::string referrer =
      "coalesce(u.remote_referrer, (SELECT url FROM urls WHERE id = u.referrer))";
  return {{"fetched", number(Outcome::fetched)},
          {"failed", number(Outcome::failed)},
          {"skipped", number(Outcome::skipped)},
          {"replaced", number(Outcome::replaced)},
          {"earlier", number(Outcome::earlier)},
          {"stands", "< " + number(Outcome::replaced)},  // it is its URL's result in this pass
          {"added", number(Change::added)},
          {"changed", number(Change::changed)},
          {"unchanged", number(Change::unchanged)},
          {"gone", number(Change::gone)},
          {"bytes_only", number(Change::bytes_only)},
          {"page", number(UrlKind::page)},
          {"asset", number(UrlKind::asset)},
          {"guess", number(UrlKind::guess)},
          // The rest are about `urls u`, `results r`, `failed_tries f` and `left_out l`.
          {"referrer", referrer},
          {"rank", fmt::format("(u.depth - {} * {})", priority, ranks_of_a_priority)},
          {"url", column_names<UrlRow>("u.") + ", " + priority},
          {"url_of_page", "u.id, u.url, u.depth, " + referrer + ", u.kind, u.hops"},
          {"result", column_names<Result>("r.") + ", r.id"},
          {"failed_try", column_names<FailedTry>("f.")},
          {"left_out", column_names<LeftOut>("l.")}};
}

}  // namespace

void define_names(Connection& connection) {
  static const Connection::Macros names = make_names();
  connection.define(names);
  connection.define("is_passing_error", is_passing_error);
}

void create_tables(Connection& connection) {
  connection.script(
      fmt::format("BEGIN; PRAGMA application_id = {}; PRAGMA user_version = {}; {} {} COMMIT;",
                  application_id, format_version, tables, views));
}

void create_views(Connection& connection) {
  connection.script(views);
}

}  // namespace storage
