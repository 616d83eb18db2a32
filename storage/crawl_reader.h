// Reads the crawl database. Any number of readers may work beside the one writer: each call is a
// short transaction of its own, so none holds back the writer's log. One thread at a time.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <generator>
#include "storage/rows.h"
#include "storage/schema.h"

namespace storage {

// A URL's result with what led to it.
struct PageRow {
  Row row = 0;
  std::string url;
  uint32_t depth = 0;
  std::string referrer;
  UrlKind kind = UrlKind::page;
  uint8_t hops = 0;
  Result result;
};

// Seeds, a URL to a line. Typed seeds are kept apart because they name hosts for the address guard.
struct SeedChunk {
  int64_t id = 0;
  bool typed = false;
  std::string lines;
};

struct LeftOutRow : LeftOut {
  int64_t id = 0;
  std::string referrer_url;
};

struct ParcelTotals {
  int64_t parcels = 0;
  int64_t links = 0;
};

class CrawlReader {
 public:
  // Refuses a file that is not a crawl database, or is of a newer format.
  explicit CrawlReader(const std::filesystem::path& path)
      : CrawlReader(path, Connection::Access::read) {}

  void set_cache_size(size_t bytes);

  // Empty, or 0, for a name that was never set.
  std::string property(std::string_view name);
  int64_t number_property(std::string_view name);

  // The fact or host with this key.
  template <class R>
  std::optional<R> find(const auto& key) {
    static const std::string sql = select<R>("= ?");
    Query found = connection_.query(sql.c_str(), key);
    return found.next() ? std::optional(found.read_row<R>()) : std::nullopt;
  }
  // The first rows of a table, in the order of their keys.
  template <class R>
  void for_each(const auto& take, int64_t limit = -1) {
    static const std::string sql = select<R>("NOT NULL ORDER BY 1 LIMIT ?");
    for (Query found = connection_.query(sql.c_str(), limit); found.next();)
      take(found.read_row<R>());
  }

  Counters counters();
  std::vector<WarcRow> warcs();
  std::generator<SeedChunk> seed_chunks(int64_t after = 0);
  // The id of the last chunk whose seeds are all among the URLs.
  int64_t seed_chunks_admitted() { return number_property("seed_chunks_admitted"); }
  bool has_seeds_to_admit() {
    return connection_.number("SELECT max(id) FROM seeds") > seed_chunks_admitted();
  }

  std::optional<UrlRow> url(Row row);
  std::string referrer_of(Row row);
  // The page that a browser would name as a URL's referrer: the one before any redirects.
  std::string referring_page(UrlRow url);
  // All of them, in order. The database may be used and changed between two.
  std::generator<UrlRow> urls();
  // Every URL past a row, in order, until `take` returns false.
  void for_each_url(Row after, const std::function<bool(Row, std::string_view)>& take);

  // The next few links that were left out under earlier rules, and are still to be judged under
  // today's. `after` is the id of the last that the caller has had.
  std::vector<LeftOutRow> left_out_to_judge(int64_t after = 0);
  // The first time that a URL was left out. It reads them all.
  std::optional<LeftOutRow> left_out(std::string_view url);
  // The next few, of ids past `after`.
  std::vector<LeftOutRow> left_out_after(int64_t after);
  std::vector<LeftOutRow> first_left_out_for(Counter reason);
  // Whether the job has pages from before links that are left out were kept.
  bool lacks_left_out() {
    return number_property("results_without_left_out") > number_property("results_before");
  }

  // The result that stands for a URL.
  std::optional<Result> final_result(Row row);
  // That, or else its last failed try as a failure.
  std::optional<Result> result(Row row);
  bool is_queued(const UrlRow& url);
  // Every result that stands, in the order of their records, until `take` returns false.
  void for_each_result(const std::function<bool(const PageRow&)>& take);
  // Every result past the one with this id that has records, whether it stands or not, but for
  // the revisits of unchanged pages.
  void for_each_stored(int64_t after, const std::function<bool(const PageRow&)>& take);
  // The next few stored answers, of ids past `after` and up to `last`. An earlier pass's answer
  // counts for a URL that has had no conclusive one since.
  std::vector<PageRow> latest_stored(int64_t after, int64_t last);
  PageRow stored(int64_t result);
  // The records of the first answer in which a URL had this status and payload.
  WarcPlace first_stored_as(Row row, int status, std::string_view digest);
  int64_t last_result();
  // The last conclusive answer that an earlier pass got for a URL.
  std::optional<Result> earlier_result(Row row);
  // From 1.
  int64_t pass() { return number_property("passes_before") + 1; }
  bool has_failed_tries() { return connection_.number("SELECT 1 FROM failed_tries LIMIT 1") != 0; }
  // Every queued URL that was tried, as a failure, until `take` returns false.
  void for_each_failed_try(const std::function<bool(const PageRow&)>& take);
  // The same for every queued URL of these hosts. One that was not tried has no error.
  void for_each_queued(std::span<const HostId> hosts,
                       const std::function<void(HostId, const PageRow&)>& take);
  // The first URL that failed or was skipped.
  std::optional<PageRow> first_loss();
  // The first few URLs that were taken off the queue for this reason.
  std::vector<PageRow> first_skipped(Reason reason);
  // In this pass.
  int64_t times_fetched(Row row);
  std::vector<Row> redirects_to(Row row);

  // Nothing unless the URL is with another worker. See CrawlDatabase::set_holder().
  std::optional<std::string> holder_of(Row row);
  ParcelTotals parcels_to(std::string_view worker, int64_t through = INT64_MAX);
  Parcel parcel(const std::string& worker, int64_t number);
  Receipt receipt(const std::string& sender) {
    return find<Receipt>(sender).value_or(Receipt{sender});
  }

  std::optional<HostRow> host(HostId id) { return find<HostRow>(id); }
  int64_t pages_of_site(SiteId site) {
    return connection_.number("SELECT sum(pages) FROM hosts WHERE site = ? AND site != 0", site);
  }

  // Faults of the file itself, and tables that contradict each other. Reads everything.
  std::vector<std::string> inconsistencies();

 protected:
  CrawlReader(const std::filesystem::path& path, Connection::Access access);

  Connection connection_;

 private:
  // `test` is about the first column.
  template <class R>
  static std::string select(std::string_view test) {
    const std::string names = column_names<R>();
    return "SELECT " + names + " FROM " + std::string(R::table) + " WHERE " +
           names.substr(0, names.find(',')) + " " + std::string(test);
  }
  // Runs `sql` on one slice after another. Its last column is the key that orders the slices.
  void for_each_page(const char* sql, PageRow (*read)(Query&), int64_t after,
                     const std::function<bool(const PageRow&)>& take);
};

}  // namespace storage
