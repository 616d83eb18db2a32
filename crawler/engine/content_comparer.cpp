#include "crawler/engine/content_comparer.h"

#include <map>

#include "crawler/capture/parser_process.h"
#include "crawler/capture/stored_response.h"
#include "crawler/engine/body_scan.h"
#include "crawler/web/html/content_type.h"
#include "storage/sha1.h"

namespace crawler {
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
    const std::optional<std::string> content = content_digest(before, old_body->size, url);
    return content && content == content_digest(now, new_body->size, url);
  }

 private:
  Response load(const storage::Result& result) {
    std::vector<StoredRecord> records;
    for (const storage::WarcPlace& place :
         places_of(database_, database_.stored(result.id).row, result))
      records.push_back({owner_.folder_.warcs() / warc_names_.at(place.file), place});
    Response response;
    response.status = result.status;
    loader_.load(records, owner_.spools_, response);
    return response;
  }

  // Nothing if the page is too much for the parser, or shows nothing by itself.
  std::optional<std::string> content_digest(const Response& response, uint64_t size,
                                            const Url& url) {
    if (size > owner_.allowance_.total() / ParserProcess::own_cost) return std::nullopt;
    Allowance::Share share(owner_.allowance_);
    share.take(size * ParserProcess::usual_cost);
    const Headers headers(response);
    std::string page;
    page.reserve(size);
    decode_body(response, headers, [&](std::string_view bytes) {
      page += bytes;
      return true;
    });

    Url base = url;
    {
      PageScanner scanner;
      scanner.start(headers.content_type, {});
      scanner.feed(page);
      const ScannedPage& scanned = scanner.finish();
      if (Url named; scanned.base && resolve(*scanned.base, &url, named) == UrlStatus::ok)
        base = named;
      convert_to_utf8(page, scanned.charset, transcoder_);
    }
    const std::string content =
        parser_
            .extract({page, parse_content_type(headers.content_type).syntax, base.href()},
                     {.is_for_comparison = true}, share, size)
            .extraction.text;
    if (content.empty()) return std::nullopt;
    storage::Sha1 sha1;
    sha1.add(content);
    return sha1.finish();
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

}  // namespace crawler
