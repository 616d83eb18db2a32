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

using WallTime = std::chrono::sys_time<std::chrono::milliseconds>;

inline WallTime wall_now() {
  return std::chrono::floor<std::chrono::milliseconds>(std::chrono::system_clock::now());
}

// What a URL is to the job. A guess is a /sitemap.xml that nothing has named, and may not exist.
enum class UrlKind : uint8_t { page, sitemap, asset, guess };

// A URL that is met as several kinds takes the highest, whatever the order of the meetings. Each
// kind is fetched and read wherever those below it would be.
inline int rank_of(UrlKind kind) {
  constexpr std::array ranks = {/*page=*/1, /*sitemap=*/3, /*asset=*/2, /*guess=*/0};
  return ranks.at(static_cast<size_t>(kind));
}

struct UrlRow {
  Row row = 0;
  HostId host = 0;
  std::string url;
  Row referrer = 0;
  uint32_t depth = 0;
  uint8_t hops = 0;  // redirects, nested sitemaps and assets since the last link
  UrlKind kind = UrlKind::page;
  std::string remote_referrer;  // in place of a row, if another worker found it; not read back

  bool is_seed() const { return depth == 0 && hops == 0; }
};

// A link that a rule kept out of the job. It is kept so that it can be explained, and followed once
// the rules allow it.
struct LeftOut {
  UrlRow link;  // as it would have been admitted, without a row or a host
  Counter reason = Counter::out_of_scope;
  std::string guard;  // what in the link's markup says that it is an action, if anything does
};

enum class Outcome : uint8_t {
  fetched,
  failed,
  skipped,
  replaced,  // the URL was queued again
  earlier,   // by a later pass, which compares its own result with this one
};

// Against the last pass that got a telling answer.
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

// Bits of Result::signals: what a page asked of those who reuse it.
enum Signal : uint8_t { noindex = 1, noarchive = 2, noai = 4, tdm_reserved = 8 };

// Bits of Result::marks: how the crawl took a URL.
enum Mark : uint8_t {
  asset = 1,            // it is a part of pages, and no page itself
  outside = 2,          // the rules kept its links from being read
  read_as_sitemap = 4,  // or as a feed
  insecure = 8,         // its host's certificate was not verified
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
  std::string error;
  std::string warning;
  std::string content_type;
  uint64_t bytes = 0;
  std::string redirect;
  Row redirect_row = 0;
  std::string title;
  std::string digest;
  WallTime fetched_at;
  uint8_t signals = 0;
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
};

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
  uint32_t depth = 0;
  bool is_seed = false;
  UrlKind kind = UrlKind::page;
  Result result;
  Spool records;
  bool site_has_cookies = false;
  // If its records may have to give way to a revisit, or are still to be made as one.
  std::unique_ptr<Exchange> exchange;
};

// The last failure of a URL that stays in the queue.
struct Setback {
  Row row = 0;
  int status = 0;
  std::string error;
  WallTime at;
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
};

// Something learnt about a site that must outlast the caches: its robots.txt or its cookies.
struct Note {
  std::string key;
  std::shared_ptr<const std::string> value;
};

struct WarcRow {
  int64_t id = 0;
  std::string name;
  uint64_t length = 0;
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
  std::vector<Setback> setbacks;
  std::vector<HostRow> hosts;
  std::vector<Note> notes;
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
    return urls.empty() && pages.empty() && other_records.empty() && setbacks.empty() &&
           hosts.empty() && notes.empty() && shortcuts.empty() && parcels.empty() &&
           left_out.empty() && !seed_chunks_admitted && !left_out_judged;
  }
};

}  // namespace storage
