#include "storage/crawl_reader.h"

#include <fmt/format.h>

#include <stdexcept>

// Queries that give a Result, or a PageRow, begin with these columns.
#define RESULT_COLUMNS                                                                          \
  "r.outcome, r.status, r.error, r.warning, r.content_type, r.bytes, r.redirect, "              \
  "r.redirect_url, r.title, r.digest, r.fetched_at, r.signals, r.warc, r.warc_offset, "         \
  "r.warc_length, r.change, r.original, r.etag, r.last_modified, r.rules, r.depth, r.latency, " \
  "r.id, r.marks"
#define SETBACK_COLUMNS \
  "1, r.status, r.error, '', '', 0, '', 0, '', '', r.at, 0, 0, 0, 0, 0, 0, '', '', 0, 0, 0, 0, 0"
#define REFERRER "coalesce(u.remote_referrer, (SELECT url FROM urls WHERE id = u.referrer))"
#define PAGE_COLUMNS ", u.id, u.url, u.depth, " REFERRER ", u.kind, u.hops"
#define LEFT_OUT_ROWS                                                                       \
  "SELECT l.url, l.referrer, l.depth, l.hops, l.kind, l.reason, l.guard, l.id, u.url FROM " \
  "left_out l LEFT JOIN urls u ON u.id = l.referrer "
#define URL_COLUMNS "u.id, u.host, u.url, u.referrer, u.depth, u.hops, u.kind"

namespace storage {
namespace {

WallTime time_at(const Query& query, int column) {
  return WallTime(query.number<std::chrono::milliseconds>(column));
}

Result read_result(const Query& query) {
  return {.outcome = query.number<Outcome>(0),
          .status = query.number<int>(1),
          .error = std::string(query.text(2)),
          .warning = std::string(query.text(3)),
          .content_type = std::string(query.text(4)),
          .bytes = query.number<uint64_t>(5),
          .redirect = std::string(query.text(6)),
          .redirect_row = query.number(7),
          .title = std::string(query.text(8)),
          .digest = std::string(query.text(9)),
          .fetched_at = time_at(query, 10),
          .signals = query.number<uint8_t>(11),
          .marks = query.number<uint8_t>(23),
          .place = {query.number(12), query.number<uint64_t>(13), query.number<uint64_t>(14)},
          .change = query.number<Change>(15),
          .original = query.number(16),
          .etag = std::string(query.text(17)),
          .last_modified = std::string(query.text(18)),
          .rules = query.number(19),
          .depth = query.number<uint32_t>(20),
          .latency = query.number<std::chrono::microseconds>(21),
          .id = query.number(22)};
}

PageRow read_page(const Query& query) {
  return {query.number(24),           std::string(query.text(25)),
          query.number<uint32_t>(26), std::string(query.text(27)),
          query.number<UrlKind>(28),  query.number<uint8_t>(29),
          read_result(query)};
}
constexpr int column_after_page = 30;

UrlRow read_url(const Query& query) {
  return {query.number(0),         query.number(1),           std::string(query.text(2)),
          query.number(3),         query.number<uint32_t>(4), query.number<uint8_t>(5),
          query.number<UrlKind>(6)};
}

std::vector<LeftOutRow> read_left_out(Query&& found) {
  std::vector<LeftOutRow> rows;
  while (found.next()) {
    const auto* reason = std::find(counter_names.begin(), counter_names.end(), found.text(5));
    rows.push_back({{{.url = std::string(found.text(0)),
                      .referrer = found.number(1),
                      .depth = found.number<uint32_t>(2),
                      .hops = found.number<uint8_t>(3),
                      .kind = found.number<UrlKind>(4)},
                     static_cast<Counter>(reason - counter_names.begin()),
                     std::string(found.text(6))},
                    found.number(7),
                    std::string(found.text(8))});
  }
  return rows;
}

}  // namespace

CrawlReader::CrawlReader(const std::filesystem::path& path, Connection::Access access)
    : connection_(path, access) {
  connection_.define("is_passing_error", is_passing_error);
  if (connection_.number("PRAGMA application_id") != application_id) {
    throw std::runtime_error(fmt::format("{} is not a bloomcrawl database", path.string()));
  }
  if (const int64_t version = connection_.number("PRAGMA user_version");
      version < 1 || version > format_version) {
    throw std::runtime_error(fmt::format(
        "{} has format version {}, and this program reads up to version {}: open it with a "
        "newer bloomcrawl",
        path.string(), version, format_version));
  }
  if (access == Connection::Access::read) present_as_current(connection_);
}

std::string CrawlReader::property(std::string_view name) {
  Query found = connection_.query("SELECT value FROM properties WHERE name = ?", name);
  return found.next() ? std::string(found.text(0)) : std::string();
}

int64_t CrawlReader::number_property(std::string_view name) {
  return connection_.number("SELECT value FROM properties WHERE name = ?", name);
}

std::optional<std::string> CrawlReader::note(std::string_view key) {
  Query found = connection_.query("SELECT value FROM notes WHERE key = ?", key);
  if (!found.next()) return std::nullopt;
  return std::string(found.text(0));
}

std::vector<std::string> CrawlReader::notes_under(std::string_view prefix, size_t limit) {
  Query found = connection_.query(
      "SELECT value FROM notes WHERE key >= ?1 AND key < ?1 || x'ff' ORDER BY key LIMIT ?2", prefix,
      limit);
  std::vector<std::string> values;
  while (found.next()) values.emplace_back(found.text(0));
  return values;
}

void CrawlReader::for_each_note(std::string_view prefix,
                                const std::function<void(std::string_view)>& take) {
  Query found =
      connection_.query("SELECT value FROM notes WHERE key >= ?1 AND key < ?1 || x'ff'", prefix);
  while (found.next()) take(found.text(0));
}

Counters CrawlReader::counters() {
  Counters counters;
  Query found = connection_.query("SELECT name, value FROM counters");
  while (found.next()) {
    for (size_t i = 0; i < counter_names.size(); ++i) {
      if (counter_names[i] == found.text(0)) counters.values[i] = found.number(1);
    }
  }
  return counters;
}

std::vector<WarcRow> CrawlReader::warcs() {
  std::vector<WarcRow> warcs;
  Query found = connection_.query("SELECT id, name, length FROM warcs ORDER BY id");
  while (found.next()) {
    warcs.push_back({found.number(0), std::string(found.text(1)), found.number<uint64_t>(2)});
  }
  return warcs;
}

std::optional<SeedChunk> CrawlReader::seed_chunk_after(int64_t id) {
  Query found =
      connection_.query("SELECT id, typed, lines FROM seeds WHERE id > ? ORDER BY id LIMIT 1", id);
  if (!found.next()) return std::nullopt;
  return SeedChunk{found.number(0), found.number<bool>(1), std::string(found.text(2))};
}

std::optional<UrlRow> CrawlReader::url(Row row) {
  Query found = connection_.query("SELECT " URL_COLUMNS " FROM urls u WHERE id = ?", row);
  if (!found.next()) return std::nullopt;
  return read_url(found);
}

void CrawlReader::for_each_url(Row after, const std::function<bool(Row, std::string_view)>& take) {
  for (Row start = -1; start != after;) {
    start = after;
    Query found =
        connection_.query("SELECT id, url FROM urls WHERE id > ? ORDER BY id LIMIT 10000", start);
    while (found.next()) {
      after = found.number(0);
      if (!take(after, found.text(1))) return;
    }
  }
}

std::vector<UrlRow> CrawlReader::urls_after(Row row) {
  Query found = connection_.query(
      "SELECT " URL_COLUMNS " FROM urls u WHERE id > ? ORDER BY id LIMIT 1000", row);
  std::vector<UrlRow> slice;
  while (found.next()) slice.push_back(read_url(found));
  return slice;
}

std::vector<LeftOutRow> CrawlReader::left_out_to_judge(int64_t after) {
  return read_left_out(connection_.query(
      LEFT_OUT_ROWS "WHERE l.id > ? AND l.id <= ? ORDER BY l.id LIMIT 256",
      std::max(after, number_property("left_out_judged")), number_property("left_out_to_judge")));
}

std::optional<LeftOutRow> CrawlReader::left_out(std::string_view url) {
  const auto rows =
      read_left_out(connection_.query(LEFT_OUT_ROWS "WHERE l.url = ? ORDER BY l.id LIMIT 1", url));
  if (rows.empty()) return std::nullopt;
  return rows[0];
}

std::vector<LeftOutRow> CrawlReader::left_out_after(int64_t after) {
  return read_left_out(
      connection_.query(LEFT_OUT_ROWS "WHERE l.id > ? ORDER BY l.id LIMIT 256", after));
}

std::vector<LeftOutRow> CrawlReader::first_left_out_for(Counter reason) {
  return read_left_out(connection_.query(LEFT_OUT_ROWS "WHERE l.reason = ? ORDER BY l.id LIMIT 256",
                                         counter_names[static_cast<size_t>(reason)]));
}

std::optional<Result> CrawlReader::final_result(Row row) {
  Query found = connection_.query(
      "SELECT " RESULT_COLUMNS " FROM results r WHERE url = ? AND outcome < 3", row);
  if (!found.next()) return std::nullopt;
  return read_result(found);
}

std::optional<Result> CrawlReader::result(Row row) {
  if (std::optional<Result> result = final_result(row)) return result;
  Query found = connection_.query("SELECT " SETBACK_COLUMNS " FROM setbacks r WHERE url = ?", row);
  if (!found.next()) return std::nullopt;
  return read_result(found);
}

bool CrawlReader::is_queued(const UrlRow& url) {
  return connection_.number("SELECT 1 FROM whole_queue WHERE host = ? AND depth = ? AND url = ?",
                            url.host, url.depth, url.row) != 0;
}

void CrawlReader::for_each_page(const char* sql, int64_t after,
                                const std::function<bool(const PageRow&)>& take) {
  std::vector<PageRow> slice;
  do {
    slice.clear();
    {
      // The read ends before `take` runs, which may wait long on a pipe.
      Query found = connection_.query(sql, after);
      while (found.next()) {
        slice.push_back(read_page(found));
        after = found.number(column_after_page);
      }
    }
    for (const PageRow& page : slice) {
      if (!take(page)) return;
    }
  } while (!slice.empty());
}

void CrawlReader::for_each_result(const std::function<bool(const PageRow&)>& take) {
  for_each_page("SELECT " RESULT_COLUMNS PAGE_COLUMNS
                ", r.id FROM results r CROSS JOIN urls u ON u.id = r.url "
                "WHERE r.id > ? AND r.outcome < 3 ORDER BY r.id LIMIT 1000",
                0, take);
}

void CrawlReader::for_each_stored(int64_t after, const std::function<bool(const PageRow&)>& take) {
  for_each_page("SELECT " RESULT_COLUMNS PAGE_COLUMNS
                ", r.id FROM results r CROSS JOIN urls u ON u.id = r.url "
                "WHERE r.id > ? AND r.warc != 0 AND NOT (r.original != 0 AND r.change = 3) ORDER "
                "BY r.id LIMIT 1000",
                after, take);
}

std::vector<PageRow> CrawlReader::latest_stored(int64_t after, int64_t last) {
  Query found = connection_.query(
      "SELECT " RESULT_COLUMNS PAGE_COLUMNS
      " FROM results r CROSS JOIN urls u ON u.id = r.url "
      "WHERE r.id > ?1 AND r.id <= ?2 AND r.warc != 0 AND (r.outcome = 0 OR r.outcome = 4 AND NOT "
      "EXISTS "
      "(SELECT 1 FROM results n WHERE n.url = r.url AND n.id > r.id AND n.id <= ?2 AND (n.outcome "
      "IN (2, 4) OR "
      "n.outcome = 0 AND NOT is_passing_error(n.status)))) ORDER BY r.id LIMIT 256",
      after, last);
  std::vector<PageRow> slice;
  while (found.next()) slice.push_back(read_page(found));
  return slice;
}

PageRow CrawlReader::stored(int64_t result) {
  Query found =
      connection_.query("SELECT " RESULT_COLUMNS PAGE_COLUMNS
                        " FROM results r CROSS JOIN urls u ON u.id = r.url WHERE r.id = ?",
                        result);
  if (!found.next()) throw std::runtime_error(fmt::format("the database lacks result {}", result));
  return read_page(found);
}

WarcPlace CrawlReader::first_stored_as(Row row, int status, std::string_view digest) {
  Query found = connection_.query(
      "SELECT " RESULT_COLUMNS
      " FROM results r WHERE url = ? AND digest = ? AND status = ? ORDER BY id LIMIT 1",
      row, digest, status);
  if (!found.next()) throw std::runtime_error(fmt::format("the database lacks {}", digest));
  return read_result(found).place;
}

int64_t CrawlReader::last_result() {
  return connection_.number("SELECT max(id) FROM results");
}

std::optional<Result> CrawlReader::earlier_result(Row row) {
  Query found =
      connection_.query("SELECT " RESULT_COLUMNS
                        " FROM results r WHERE url = ? AND outcome = 4 ORDER BY id DESC LIMIT 1",
                        row);
  if (!found.next()) return std::nullopt;
  return read_result(found);
}

void CrawlReader::for_each_setback(const std::function<bool(const PageRow&)>& take) {
  for_each_page("SELECT " SETBACK_COLUMNS PAGE_COLUMNS
                ", r.url FROM setbacks r CROSS JOIN urls u ON u.id = r.url "
                "WHERE r.url > ? ORDER BY r.url LIMIT 1000",
                0, take);
}

void CrawlReader::for_each_queued(std::span<const HostId> hosts,
                                  const std::function<void(HostId, const PageRow&)>& take) {
  const std::string list = fmt::format("[{}]", fmt::join(hosts, ","));
  Query found = connection_.query(
      "SELECT " SETBACK_COLUMNS PAGE_COLUMNS
      ", u.host FROM (SELECT url FROM queue WHERE host IN (SELECT value FROM json_each(?1)) "
      "UNION ALL SELECT url FROM arrivals WHERE host IN (SELECT value FROM json_each(?1))) q "
      "CROSS JOIN urls u ON u.id = q.url LEFT JOIN setbacks r ON r.url = q.url",
      list);
  while (found.next()) take(found.number(column_after_page), read_page(found));
}

std::optional<PageRow> CrawlReader::first_loss() {
  Query found = connection_.query("SELECT " RESULT_COLUMNS PAGE_COLUMNS
                                  " FROM results r CROSS JOIN urls u ON u.id = r.url "
                                  "WHERE r.outcome IN (1, 2) ORDER BY r.id LIMIT 1");
  if (!found.next()) return std::nullopt;
  return read_page(found);
}

std::vector<PageRow> CrawlReader::first_skipped(std::string_view reason) {
  Query found = connection_.query(
      "SELECT " RESULT_COLUMNS PAGE_COLUMNS
      " FROM results r CROSS JOIN urls u ON u.id = r.url "
      "WHERE r.outcome = 2 AND instr(r.error, ?) = 1 AND u.kind != 3 ORDER BY r.id LIMIT 10",
      reason);
  std::vector<PageRow> pages;
  while (found.next()) pages.push_back(read_page(found));
  return pages;
}

int64_t CrawlReader::times_fetched(Row row) {
  return connection_.number("SELECT count(*) FROM results WHERE url = ? AND status != 0 AND id > ?",
                            row, number_property("results_before"));
}

std::vector<Row> CrawlReader::redirects_to(Row row) {
  std::vector<Row> sources;
  Query found = connection_.query(
      "SELECT url FROM results WHERE redirect_url = ? AND redirect_url != 0 AND outcome < 3", row);
  while (found.next()) sources.push_back(found.number(0));
  return sources;
}

std::string CrawlReader::referrer_of(Row row) {
  Query found = connection_.query("SELECT " REFERRER " FROM urls u WHERE id = ?", row);
  return found.next() ? std::string(found.text(0)) : std::string();
}

std::string CrawlReader::referring_page(UrlRow url) {
  const auto is_redirect = [&](Row row) {
    return connection_.number("SELECT 1 FROM results WHERE url = ? AND redirect IS NOT NULL",
                              row) != 0;
  };
  for (int hops = url.hops; hops > 0 && is_redirect(url.referrer); --hops)
    url = this->url(url.referrer).value();
  return url.is_seed() ? "" : referrer_of(url.row);
}

std::optional<std::string> CrawlReader::holder_of(Row row) {
  Query found = connection_.query("SELECT holder FROM elsewhere WHERE url = ?", row);
  if (!found.next()) return std::nullopt;
  return std::string(found.text(0));
}

ParcelTotals CrawlReader::parcels_to(std::string_view worker, int64_t through) {
  Query found = connection_.query(
      "SELECT number, links_so_far FROM parcels WHERE receiver = ? AND number <= ? ORDER BY number "
      "DESC LIMIT 1",
      worker, through);
  return found.next() ? ParcelTotals{found.number(0), found.number(1)} : ParcelTotals();
}

Parcel CrawlReader::parcel(const std::string& worker, int64_t number) {
  Query found = connection_.query(
      "SELECT lines, epoch FROM parcels WHERE receiver = ? AND number = ?", worker, number);
  if (!found.next())
    throw std::runtime_error(fmt::format("the database lacks parcel {} for {}", number, worker));
  return {.to = worker, .lines = std::string(found.text(0)), .epoch = found.number(1)};
}

std::optional<HostRow> CrawlReader::host(HostId id) {
  Query found = connection_.query(
      "SELECT pages, last_request, crawl_delay, paused_until, run, failures, stalled, retry_at, "
      "last_served "
      "FROM hosts WHERE id = ?",
      id);
  if (!found.next()) return std::nullopt;
  return HostRow{.id = id,
                 .pages = found.number(0),
                 .last_request = time_at(found, 1),
                 .crawl_delay = found.number<std::chrono::milliseconds>(2),
                 .paused_until = time_at(found, 3),
                 .run = found.number(4),
                 .failures = found.number<int>(5),
                 .stalled = found.number<bool>(6),
                 .retry_at = time_at(found, 7),
                 .last_served = found.number(8)};
}

std::vector<std::string> CrawlReader::inconsistencies() {
  std::vector<std::string> faults;
  for (Query found = connection_.query("PRAGMA quick_check(10)"); found.next();) {
    if (found.text(0) != "ok") faults.emplace_back(found.text(0));
  }
  if (!faults.empty()) return faults;

  const auto expect = [&](std::string_view what, int64_t expected, const char* sql) {
    if (const int64_t found = connection_.number(sql); found != expected) {
      faults.push_back(fmt::format("{}: expected {}, found {}", what, expected, found));
    }
  };
  const Counters counted = counters();
  expect("URLs", counted[Counter::seen], "SELECT count(*) FROM urls");
  expect("highest URL row", counted[Counter::seen], "SELECT max(id) FROM urls");
  expect("queued URLs", counted.queued(),
         "SELECT count(*) FROM whole_queue q CROSS JOIN urls u "
         "ON u.id = q.url AND u.host = q.host AND u.depth = q.depth");
  expect("URLs with other workers", counted[Counter::elsewhere], "SELECT count(*) FROM elsewhere");
  expect("fetched URLs", counted[Counter::fetched],
         "SELECT count(*) FROM results WHERE outcome = 0");
  expect("failed URLs", counted[Counter::failed], "SELECT count(*) FROM results WHERE outcome = 1");
  expect("skipped URLs", counted[Counter::skipped],
         "SELECT count(*) FROM results WHERE outcome = 2");
  expect("URLs with two final results", 0,
         "SELECT count(*) FROM "
         "(SELECT 1 FROM results WHERE outcome < 3 GROUP BY url HAVING count(*) > 1)");
  expect(
      "revisits without their original", 0,
      "SELECT count(*) FROM results r WHERE original != 0 AND NOT EXISTS (SELECT 1 FROM results o "
      "WHERE o.id = r.original AND o.original = 0 AND o.warc != 0 AND o.digest = r.digest)");
  expect("URLs both finished and queued", 0,
         "SELECT count(*) FROM results r CROSS JOIN urls u ON u.id = r.url CROSS JOIN queue q "
         "ON q.host = u.host AND q.depth = u.depth AND q.url = u.id WHERE r.outcome < 3");
  return faults;
}

}  // namespace storage
