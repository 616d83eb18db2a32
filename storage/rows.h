// What the crawl database holds, as values. docs/job-folder.md describes the tables.
#pragma once

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "storage/counters.h"
#include "storage/facts.h"
#include "storage/spool.h"

namespace storage {

// URLs are numbered from 1 in the order of their admission, without gaps. 0 means none.
using Row = int64_t;
// A keyed hash of a host's name and port, so that queueing a URL needs no look-up. The lowest bit
// is set for https: each scheme has a queue of its own, since one may be down while the other
// works.
using HostId = int64_t;
inline HostId twin_of(HostId id) {
  return id ^ 1;
}

// A keyed hash of a registrable domain. It is never 0.
using SiteId = int64_t;

// What a URL is to the job. A guess is a /sitemap.xml that nothing has named, and may not exist.
enum class UrlKind : uint8_t { page, sitemap, asset, guess };

// A URL that is met as several kinds takes the highest, whatever the order of the meetings. Each
// kind is fetched and read wherever those below it would be.
inline int precedence_of(UrlKind kind) {
  constexpr std::array places = {/*page=*/1, /*sitemap=*/3, /*asset=*/2, /*guess=*/0};
  return places.at(static_cast<size_t>(kind));
}

// A chain of redirects, or of sitemaps within sitemaps, is followed this far.
inline constexpr int most_hops = 20;

// Orders a host's queue, lowest first: by priority, and then by depth.
using Rank = int32_t;
inline constexpr Rank ranks_of_a_priority = 1 << 24;

struct UrlRow {
  Row row = 0;
  HostId host = 0;
  std::string url;
  Row referrer = 0;
  uint32_t depth = 0;
  uint8_t hops = 0;  // redirects, nested sitemaps and assets since the last link
  UrlKind kind = UrlKind::page;
  std::string remote_referrer;  // in place of a row, if another worker found it
  int8_t priority = 0;          // higher comes first; any but 0 has a row in `priorities`

  bool is_seed() const { return depth == 0 && hops == 0; }
  Rank rank() const { return static_cast<Rank>(depth - int64_t{priority} * ranks_of_a_priority); }

  static constexpr std::string_view table = "urls";
  void columns(this auto& self, auto column) {
    column("id", self.row), column("host", self.host), column("url", self.url);
    column("referrer", self.referrer), column("depth", self.depth), column("hops", self.hops);
    column("kind", self.kind), column("remote_referrer", self.remote_referrer);
  }
};

// A link that a rule kept out of the job. It is kept so that it can be explained, and followed once
// the rules allow it.
struct LeftOut {
  UrlRow link;  // as it would have been admitted, without a row or a host
  Counter reason = Counter::out_of_scope;
  std::string guard;  // what in the link's markup says that it is an action, if anything does

  static constexpr std::string_view table = "left_out";
  void columns(this auto& self, auto column) {
    column("url", self.link.url), column("referrer", self.link.referrer);
    column("depth", self.link.depth), column("hops", self.link.hops);
    column("kind", self.link.kind), column("reason", self.reason), column("guard", self.guard);
  }
};

enum class Outcome : uint8_t {
  fetched,
  failed,
  skipped,
  replaced,  // the URL was queued again
  earlier,   // by a later pass, which compares its own result with this one
};

// Why a URL has no page, or why its last try failed. Code decides by this, and the text beside it
// is for people.
enum class Reason : uint8_t {
  none,
  other,               // the text says what: no whole answer, an error status, a bad redirect
  retry_after,         // the server named a time to come back
  private_address,     // the address guard refused it
  robots_unavailable,  // the host is up, and its robots.txt could not be had
  robots_forbids,
  challenge,  // a challenge for bots stands before the page
  action,     // it looks like an action, and would carry the user's credentials
  rule,       // another of the job's rules took it off the queue
};

// Against the last pass that got a conclusive answer, which is any but a passing error.
enum class Change : uint8_t {
  unknown,
  added,
  changed,
  unchanged,
  gone,
  bytes_only,  // unchanged to a reader, though its bytes differ
};

// Such a status says nothing about the page.
inline bool is_passing_error(int status) {
  return status >= 500 || status == 408 || status == 429;
}

// Bits of Result::marks.
enum Mark : uint8_t {
  // The signals: what a page asked of those who reuse it.
  noindex = 1,
  noarchive = 2,
  noai = 4,
  tdm_reserved = 8,
  any_signal = noindex | noarchive | noai | tdm_reserved,
  // How the crawl took it.
  asset = 16,            // it is a part of pages, and no page itself
  outside = 32,          // the rules kept its links from being read
  read_as_sitemap = 64,  // or as a feed
  insecure = 128,        // its host's certificate was not verified
};

// Where a URL's records are.
struct WarcPlace {
  int64_t file = 0;
  uint64_t offset = 0;
  uint64_t length = 0;
};

struct Result {
  Outcome outcome = Outcome::fetched;
  int status = 0;  // 0 when there was no answer
  Reason reason = Reason::none;
  std::string error;
  std::string warning;
  std::string content_type;
  uint64_t bytes = 0;
  std::string redirect;
  Row redirect_row = 0;
  std::string title;
  std::string digest;
  WallTime fetched_at;
  uint8_t marks = 0;
  WarcPlace place;
  Change change = Change::unknown;
  int64_t original = 0;  // for a revisit, the result whose record holds the payload
  std::string etag;
  std::string last_modified;
  // What its links were judged under: the job's count of changes to its rules, and its own depth.
  int64_t rules = 0;
  uint32_t depth = 0;
  std::chrono::microseconds latency{};  // until the first byte
  int64_t id = 0;                       // results are numbered from 1 as they are committed

  void columns(this auto& self, auto column) {
    column("outcome", self.outcome), column("status", self.status), column("reason", self.reason);
    column("error", self.error), column("warning", self.warning);
    column("content_type", self.content_type), column("bytes", self.bytes);
    column("redirect", self.redirect), column("redirect_url", self.redirect_row);
    column("title", self.title), column("digest", self.digest);
    column("fetched_at", self.fetched_at);
    column("marks", self.marks), column("warc", self.place.file);
    column("warc_offset", self.place.offset), column("warc_length", self.place.length);
    column("change", self.change), column("original", self.original);
    column("etag", self.etag, verbatim), column("last_modified", self.last_modified, verbatim);
    column("rules", self.rules), column("depth", self.depth), column("latency", self.latency);
  }
};

// Gives a new URL the next row, and counts it.
inline Row number(UrlRow& url, Counters& counters) {
  counters[Counter::deepest] = std::max<int64_t>(counters[Counter::deepest], url.depth);
  return url.row = ++counters[Counter::seen];
}

// What a result adds to the counters. A `sign` of -1 takes it back.
inline void count(Counters& counters, const Result& result, int sign = 1) {
  if (result.outcome == Outcome::fetched) counters[Counter::fetched] += sign;
  if (result.outcome == Outcome::failed) counters[Counter::failed] += sign;
  if (result.outcome == Outcome::skipped) counters[Counter::skipped] += sign;
  if (result.outcome == Outcome::fetched && result.status >= 400) {
    counters[Counter::http_errors] += sign;
  }
  if (!result.warning.empty()) counters[Counter::warnings] += sign;
  if (result.outcome == Outcome::fetched && (result.marks & asset) != 0) {
    counters[Counter::assets] += sign;
  }
  if (result.change != Change::unknown) {
    counters.values[static_cast<size_t>(Counter::added) + static_cast<size_t>(result.change) - 1] +=
        sign;
  }
  if (result.change == Change::bytes_only) counters[Counter::unchanged] += sign;
}

// A request and the head of its answer.
struct Exchange {
  std::string url;
  std::string address;  // empty if unknown
  WallTime date;
  bool over_http2 = false;
  std::string request;        // with its closing empty line
  std::string response_head;  // likewise

  size_t memory() const {
    return sizeof(Exchange) + url.capacity() + request.capacity() + response_head.capacity();
  }
};

// A URL that leaves the queue.
struct Page {
  Row row = 0;
  HostId host = 0;
  // The next three are as they were when the URL was leased.
  Rank rank = 0;
  bool is_seed = false;
  UrlKind kind = UrlKind::page;
  Result result;
  Spool records;
  bool site_has_cookies = false;
  // If its records may have to give way to a revisit, or are still to be made as one.
  std::unique_ptr<Exchange> exchange;

  static constexpr std::string_view table = "results";
  void columns(this auto& self, auto column) {
    column("url", self.row), self.result.columns(column);
  }
};

// The last failure of a URL that stays in the queue.
struct FailedTry {
  Row row = 0;
  int status = 0;
  Reason reason = Reason::other;
  std::string error;
  WallTime at;

  static constexpr std::string_view table = "failed_tries";
  void columns(this auto& self, auto column) {
    column("url", self.row), column("status", self.status), column("reason", self.reason);
    column("error", self.error), column("at", self.at);
  }
};

// What politeness must remember of a host that has been asked for something.
struct HostRow {
  HostId id = 0;
  int64_t pages = 0;
  WallTime last_request;
  std::chrono::milliseconds crawl_delay{};
  WallTime paused_until;  // by Retry-After
  // The rest holds only within the run that wrote it: a resume tries every host afresh.
  int64_t run = 0;
  int failures = 0;
  bool stalled = false;
  WallTime retry_at;

  Row last_served = 0;  // the latest URL that it answered with a 2xx
  SiteId site = 0;      // kept only under a limit of pages for each site

  static constexpr std::string_view table = "hosts";
  void columns(this auto& self, auto column) {
    column("id", self.id), column("pages", self.pages), column("last_request", self.last_request);
    column("crawl_delay", self.crawl_delay), column("paused_until", self.paused_until);
    column("run", self.run), column("failures", self.failures), column("stalled", self.stalled);
    column("retry_at", self.retry_at), column("last_served", self.last_served);
    column("site", self.site);
  }
};

struct WarcRow {
  int64_t id = 0;
  std::string name;
  uint64_t length = 0;

  static constexpr std::string_view table = "warcs";
  void columns(this auto& self, auto column) {
    column("id", self.id), column("name", self.name), column("length", self.length);
  }
};

// Lines for another worker of a cluster. A job numbers those to each worker from 1, and keeps them.
struct Parcel {
  static constexpr size_t usual_bytes = 64 << 10;

  std::string to;
  std::string lines;
  int64_t links = 0;
  int64_t epoch = 0;  // set as it is written, from this property
};
inline constexpr std::string_view parcel_epoch_property = "handed_epoch";

// All that happened between two commits.
struct Batch {
  std::vector<UrlRow> urls;
  std::vector<Page> pages;
  std::vector<Spool> other_records;
  std::vector<FailedTry> failed_tries;
  std::vector<HostRow> hosts;
  std::vector<std::shared_ptr<const Fact>> facts;
  // Known URLs that were met again, perhaps at a lower depth or as a higher kind.
  std::vector<UrlRow> shortcuts;
  std::vector<LeftOut> left_out;
  std::vector<Parcel> parcels;
  std::optional<int64_t> seed_chunks_admitted;
  std::optional<int64_t> left_out_judged;  // the last that has been held against new rules
  Counters counters;

  void post(const std::string& to, std::string_view line) {
    const auto last = std::find_if(parcels.rbegin(), parcels.rend(),
                                   [&](const Parcel& parcel) { return parcel.to == to; });
    Parcel& parcel = last != parcels.rend() && last->lines.size() < Parcel::usual_bytes
                         ? *last
                         : parcels.emplace_back(Parcel{to});
    parcel.lines += line;
    ++parcel.links;
  }

  bool empty() const {
    return urls.empty() && pages.empty() && other_records.empty() && failed_tries.empty() &&
           hosts.empty() && facts.empty() && shortcuts.empty() && parcels.empty() &&
           left_out.empty() && !seed_chunks_admitted && !left_out_judged;
  }
};

}  // namespace storage
