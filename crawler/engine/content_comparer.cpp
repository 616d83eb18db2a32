#include "crawler/engine/content_comparer.h"

#include <map>

#include "crawler/capture/body_scan.h"
#include "crawler/capture/parser_process.h"
#include "crawler/capture/stored_response.h"
#include "crawler/text/clock_readings.h"
#include "crawler/web/html/content_type.h"
#include "storage/sha1.h"

namespace crawler::inline engine {
namespace {

struct Decoded {
  std::string digest;
  uint64_t size = 0;
  bool is_html = false;
};

// Nothing if the body is corrupt, or inflates beyond reason.
std::optional<Decoded> survey(const Response& response) {
  constexpr size_t enough_to_tell = 4096;
  const Headers headers(response);
  const uint64_t most_bytes = std::max(max_scanned_bytes, response.body.size());
  storage::Sha1 sha1;
  std::string first;
  uint64_t size = 0;
  const bool is_valid = decode_body(response, headers, [&](std::string_view bytes) {
    sha1.add(bytes);
    first += bytes.substr(0, enough_to_tell - first.size());
    return (size += bytes.size()) <= most_bytes;
  });
  if (!is_valid || size > most_bytes) return std::nullopt;
  return Decoded{sha1.finish(), size, is_html(headers.content_type, first)};
}

}  // namespace

// What one thread needs to compare pages: a connection to the database, and a parser.
class ContentComparer::Comparison {
 public:
  explicit Comparison(ContentComparer& owner) : owner_(owner), database_(owner.folder_.database()) {
    for (const storage::WarcRow& warc : database_.warcs()) warc_names_[warc.id] = warc.name;
  }

  bool is_same(const storage::Result& earlier, const Url& url, const Response& now) {
    const Response before = load(earlier);
    const std::optional<Decoded> old_body = survey(before);
    const std::optional<Decoded> new_body = survey(now);
    if (!old_body || !new_body) return false;
    if (old_body->digest == new_body->digest) return true;
    if (!old_body->is_html || !new_body->is_html) return false;

    // The earlier page's content is held while the new one is parsed, so both are counted.
    const uint64_t both = old_body->size + new_body->size;
    const uint64_t larger = std::max(old_body->size, new_body->size);
    if (both > owner_.allowance_.total() / ParserProcess::own_cost) return false;
    Allowance::Share share(owner_.allowance_);
    share.take(larger * ParserProcess::usual_cost);
    const std::string old_content = content_of(before, url, share, both);
    if (old_content.empty()) return false;
    const std::string new_content = content_of(now, url, share, both);
    return equal_but_for_the_clock({old_content, floor<std::chrono::seconds>(before.date)},
                                   {new_content, floor<std::chrono::seconds>(now.date)});
  }

 private:
  Response load(const storage::Result& result) {
    std::vector<StoredRecord> records;
    for (const storage::WarcPlace& place :
         places_of(database_, database_.stored(result.id).row, result))
      records.push_back({owner_.folder_.warcs() / warc_names_.at(place.file), place});
    Response response;
    response.status = result.status;
    response.date = result.original == 0 ? result.fetched_at
                                         : database_.stored(result.original).result.fetched_at;
    loader_.load(records, owner_.spools_, response);
    return response;
  }

  // Empty if the parser dies, or if the page shows nothing by itself.
  std::string content_of(const Response& response, const Url& url, Allowance::Share& share,
                         uint64_t bytes_held) {
    const Headers headers(response);
    std::string page;
    decode_body(response, headers, [&](std::string_view bytes) {
      page += bytes;
      return true;
    });

    Url base;
    {
      PageScanner scanner;
      scanner.start(headers.content_type, {});
      scanner.feed(page);
      const ScannedPage& scanned = scanner.finish();
      base = base_of(url, scanned);
      convert_to_utf8(page, scanned.charset, transcoder_);
    }
    const PageSource source{page, parse_content_type(headers.content_type).syntax, base.href()};
    return parser_.extract(source, {.is_for_comparison = true}, share, bytes_held).extraction.text;
  }

  ContentComparer& owner_;
  storage::CrawlReader database_;
  std::map<int64_t, std::string> warc_names_;
  ResponseLoader loader_;
  Transcoder transcoder_;
  ParserProcess parser_;
};

ContentComparer::ContentComparer(const storage::JobFolder& folder, const Budget& budget,
                                 storage::SpoolSpace& spools)
    : folder_(folder), spools_(spools), allowance_(budget.comparisons) {}

ContentComparer::~ContentComparer() = default;

bool ContentComparer::has_same_content(const storage::Result& earlier, const Url& url,
                                       const Response& now) {
  if (earlier.digest.empty() || !earlier.error.empty() || now.failure != Failure::none)
    return false;
  try {
    std::unique_ptr<Comparison> comparison = take_idle();
    const bool is_same = comparison->is_same(earlier, url, now);
    const std::lock_guard lock(mutex_);
    idle_.push_back(std::move(comparison));
    return is_same;
  } catch (const std::exception&) {
    // An earlier pass's files may have been moved away, which must not stop this one.
    return false;
  }
}

std::unique_ptr<ContentComparer::Comparison> ContentComparer::take_idle() {
  {
    const std::lock_guard lock(mutex_);
    if (!idle_.empty()) {
      std::unique_ptr<Comparison> comparison = std::move(idle_.back());
      idle_.pop_back();
      return comparison;
    }
  }
  return std::make_unique<Comparison>(*this);
}

}  // namespace crawler::inline engine
