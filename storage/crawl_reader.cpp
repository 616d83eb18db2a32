#include "storage/crawl_reader.h"

#include <fmt/format.h>

#include <stdexcept>

#include "storage/migration.h"

namespace storage {
namespace {

// Each reads the columns that its comment names, which schema.cpp defines.

// $result
Result read_result(Query& query) {
  auto result = query.read_row<Result>();
  query.read(result.id);
  return result;
}

// $failed_try
Result read_failed_try(Query& query) {
  auto failed = query.read_row<FailedTry>();
  return {.outcome = Outcome::failed,
          .status = failed.status,
          .reason = failed.reason,
          .error = std::move(failed.error),
          .fetched_at = failed.at};
}

// $url_of_page, and then one of the two above
template <Result (*read)(Query&) = read_result>
PageRow read_page(Query& query) {
  PageRow page;
  query.read(page.row, page.url, page.depth, page.referrer, page.kind, page.hops);
  page.result = read(query);
  return page;
}

// $url
UrlRow read_url(Query& query) {
  auto url = query.read_row<UrlRow>();
  query.read(url.priority);
  return url;
}

// $left_out, l.id, u.url
LeftOutRow read_left_out(Query& query) {
  LeftOutRow link{query.read_row<LeftOut>()};
  query.read(link.id, link.referrer_url);
  return link;
}

template <class T>
std::optional<T> first_of(Query&& found, T (*read)(Query&)) {
  return found.next() ? std::optional(read(found)) : std::nullopt;
}

template <class T>
std::vector<T> all_of(Query&& found, T (*read)(Query&)) {
  std::vector<T> rows;
  while (found.next()) rows.push_back(read(found));
  return rows;
}

}  // namespace

CrawlReader::CrawlReader(const std::filesystem::path& path, Connection::Access access)
    : connection_(path, access) {
  define_names(connection_);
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

void CrawlReader::set_cache_size(size_t bytes) {
  connection_.script(fmt::format("PRAGMA cache_size = -{}", bytes / 1024));
}

std::string CrawlReader::property(std::string_view name) {
  Query found = connection_.query("SELECT value FROM properties WHERE name = ?", name);
  return found.next() ? std::string(found.text(0)) : std::string();
}

int64_t CrawlReader::number_property(std::string_view name) {
  return connection_.number("SELECT value FROM properties WHERE name = ?", name);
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
  for_each<WarcRow>([&](WarcRow warc) { warcs.push_back(std::move(warc)); });
  return warcs;
}

std::generator<SeedChunk> CrawlReader::seed_chunks(int64_t after) {
  const auto read = +[](Query& query) {
    return SeedChunk{query.number(0), query.number<bool>(1), std::string(query.text(2))};
  };
  constexpr const char* sql = "SELECT id, typed, lines FROM seeds WHERE id > ? ORDER BY id";
  while (true) {
    std::optional<SeedChunk> chunk = first_of(connection_.query(sql, after), read);
    if (!chunk) co_return;
    after = chunk->id;
    co_yield std::move(*chunk);
  }
}

std::optional<UrlRow> CrawlReader::url(Row row) {
  return first_of(connection_.query("SELECT $url FROM urls u WHERE id = ?", row), read_url);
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

std::generator<UrlRow> CrawlReader::urls() {
  constexpr const char* sql = "SELECT $url FROM urls u WHERE id > ? ORDER BY id LIMIT 1000";
  for (Row after = 0;;) {
    std::vector<UrlRow> slice = all_of(connection_.query(sql, after), read_url);
    if (slice.empty()) co_return;
    after = slice.back().row;
    for (UrlRow& url : slice) co_yield std::move(url);
  }
}

#define LEFT_OUT \
  "SELECT $left_out, l.id, u.url FROM left_out l LEFT JOIN urls u ON u.id = l.referrer "
#define PAGES "FROM results r CROSS JOIN urls u ON u.id = r.url "

std::vector<LeftOutRow> CrawlReader::left_out_to_judge(int64_t after) {
  return all_of(connection_.query(LEFT_OUT "WHERE l.id > ? AND l.id <= ? ORDER BY l.id LIMIT 256",
                                  std::max(after, number_property("left_out_judged")),
                                  number_property("left_out_to_judge")),
                read_left_out);
}

std::optional<LeftOutRow> CrawlReader::left_out(std::string_view url) {
  return first_of(connection_.query(LEFT_OUT "WHERE l.url = ? ORDER BY l.id", url), read_left_out);
}

std::vector<LeftOutRow> CrawlReader::left_out_after(int64_t after) {
  return all_of(connection_.query(LEFT_OUT "WHERE l.id > ? ORDER BY l.id LIMIT 256", after),
                read_left_out);
}

std::vector<LeftOutRow> CrawlReader::first_left_out_for(Counter reason) {
  return all_of(connection_.query(LEFT_OUT "WHERE l.reason = ? ORDER BY l.id LIMIT 256", reason),
                read_left_out);
}

std::optional<Result> CrawlReader::final_result(Row row) {
  return first_of(
      connection_.query("SELECT $result FROM results r WHERE url = ? AND outcome $stands", row),
      read_result);
}

std::optional<Result> CrawlReader::result(Row row) {
  if (std::optional<Result> result = final_result(row)) return result;
  return first_of(connection_.query("SELECT $failed_try FROM failed_tries f WHERE url = ?", row),
                  read_failed_try);
}

bool CrawlReader::is_queued(const UrlRow& url) {
  return connection_.number("SELECT 1 FROM whole_queue WHERE host = ? AND rank = ? AND url = ?",
                            url.host, url.rank(), url.row) != 0;
}

void CrawlReader::for_each_page(const char* sql, PageRow (*read)(Query&), int64_t after,
                                const std::function<bool(const PageRow&)>& take) {
  std::vector<PageRow> slice;
  do {
    slice.clear();
    // The read ends before `take` runs, which may wait long on a pipe.
    for (Query found = connection_.query(sql, after); found.next(); found.read(after))
      slice.push_back(read(found));
  } while (!slice.empty() && std::ranges::all_of(slice, std::cref(take)));
}

void CrawlReader::for_each_result(const std::function<bool(const PageRow&)>& take) {
  for_each_page("SELECT $url_of_page, $result, r.id " PAGES
                "WHERE r.id > ? AND r.outcome $stands ORDER BY r.id LIMIT 1000",
                read_page, 0, take);
}

void CrawlReader::for_each_stored(int64_t after, const std::function<bool(const PageRow&)>& take) {
  for_each_page(
      "SELECT $url_of_page, $result, r.id " PAGES
      "WHERE r.id > ? AND r.warc != 0 AND NOT (r.original != 0 AND r.change = $unchanged) "
      "ORDER BY r.id LIMIT 1000",
      read_page, after, take);
}

std::vector<PageRow> CrawlReader::latest_stored(int64_t after, int64_t last) {
  return all_of(connection_.query("SELECT $url_of_page, $result " PAGES R"sql(
      WHERE r.id > ?1 AND r.id <= ?2 AND r.warc != 0
        AND (r.outcome = $fetched OR r.outcome = $earlier AND NOT EXISTS (
          SELECT 1 FROM results n WHERE n.url = r.url AND n.id > r.id AND n.id <= ?2
            AND (n.outcome IN ($skipped, $earlier)
              OR n.outcome = $fetched AND NOT is_passing_error(n.status))))
      ORDER BY r.id LIMIT 256)sql",
                                  after, last),
                read_page<>);
}

PageRow CrawlReader::stored(int64_t result) {
  Query found = connection_.query("SELECT $url_of_page, $result " PAGES "WHERE r.id = ?", result);
  if (!found.next()) throw std::runtime_error(fmt::format("the database lacks result {}", result));
  return read_page(found);
}

WarcPlace CrawlReader::first_stored_as(Row row, int status, std::string_view digest) {
  Query found = connection_.query(
      "SELECT $result FROM results r WHERE url = ? AND digest = ? AND status = ? ORDER BY id", row,
      digest, status);
  if (!found.next()) throw std::runtime_error(fmt::format("the database lacks {}", digest));
  return read_result(found).place;
}

int64_t CrawlReader::last_result() {
  return connection_.number("SELECT max(id) FROM results");
}

std::optional<Result> CrawlReader::earlier_result(Row row) {
  return first_of(
      connection_.query(
          "SELECT $result FROM results r WHERE url = ? AND outcome = $earlier ORDER BY id DESC",
          row),
      read_result);
}

void CrawlReader::for_each_failed_try(const std::function<bool(const PageRow&)>& take) {
  for_each_page(
      "SELECT $url_of_page, $failed_try, f.url FROM failed_tries f CROSS JOIN urls u "
      "ON u.id = f.url WHERE f.url > ? ORDER BY f.url LIMIT 1000",
      read_page<read_failed_try>, 0, take);
}

void CrawlReader::for_each_queued(std::span<const HostId> hosts,
                                  const std::function<void(HostId, const PageRow&)>& take) {
  const std::string list = fmt::format("[{}]", fmt::join(hosts, ","));
  Query found = connection_.query(
      "SELECT u.host, $url_of_page, $failed_try "
      "FROM (SELECT url FROM queue WHERE host IN (SELECT value FROM json_each(?1)) "
      "UNION ALL SELECT url FROM arrivals WHERE host IN (SELECT value FROM json_each(?1))) q "
      "CROSS JOIN urls u ON u.id = q.url LEFT JOIN failed_tries f ON f.url = q.url",
      list);
  for (HostId host = 0; found.next();) {
    found.read(host);
    take(host, read_page<read_failed_try>(found));
  }
}

std::optional<PageRow> CrawlReader::first_loss() {
  return first_of(connection_.query("SELECT $url_of_page, $result " PAGES
                                    "WHERE r.outcome IN ($failed, $skipped) ORDER BY r.id"),
                  read_page<>);
}

std::vector<PageRow> CrawlReader::first_skipped(Reason reason) {
  return all_of(
      connection_.query(
          "SELECT $url_of_page, $result " PAGES
          "WHERE r.outcome = $skipped AND r.reason = ? AND u.kind != $guess ORDER BY r.id LIMIT 10",
          reason),
      read_page<>);
}

int64_t CrawlReader::times_fetched(Row row) {
  return connection_.number("SELECT count(*) FROM results WHERE url = ? AND status != 0 AND id > ?",
                            row, number_property("results_before"));
}

std::vector<Row> CrawlReader::redirects_to(Row row) {
  std::vector<Row> sources;
  Query found = connection_.query(
      "SELECT url FROM results WHERE redirect_url = ? AND redirect_url != 0 AND outcome $stands",
      row);
  while (found.next()) sources.push_back(found.number(0));
  return sources;
}

std::string CrawlReader::referrer_of(Row row) {
  Query found = connection_.query("SELECT $referrer FROM urls u WHERE id = ?", row);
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
         "ON u.id = q.url AND u.host = q.host AND $rank = q.rank");
  expect("URLs with other workers", counted[Counter::elsewhere], "SELECT count(*) FROM elsewhere");
  expect("fetched URLs", counted[Counter::fetched],
         "SELECT count(*) FROM results WHERE outcome = $fetched");
  expect("failed URLs", counted[Counter::failed],
         "SELECT count(*) FROM results WHERE outcome = $failed");
  expect("skipped URLs", counted[Counter::skipped],
         "SELECT count(*) FROM results WHERE outcome = $skipped");
  expect("URLs with two final results", 0,
         "SELECT count(*) FROM "
         "(SELECT 1 FROM results WHERE outcome $stands GROUP BY url HAVING count(*) > 1)");
  expect(
      "revisits without their original", 0,
      "SELECT count(*) FROM results r WHERE original != 0 AND NOT EXISTS (SELECT 1 FROM results o "
      "WHERE o.id = r.original AND o.original = 0 AND o.warc != 0 AND o.digest = r.digest)");
  expect("URLs both finished and queued", 0,
         "SELECT count(*) FROM results r CROSS JOIN urls u ON u.id = r.url CROSS JOIN queue q "
         "ON q.host = u.host AND q.rank = $rank AND q.url = u.id WHERE r.outcome $stands");
  return faults;
}

}  // namespace storage
