#include "crawler/web/sitemap.h"

#include <optional>
#include <string>
#include <utility>

#include "crawler/web/ascii.h"
#include "crawler/web/content_coding.h"
#include "crawler/web/sitemap_json.h"
#include "crawler/web/sitemap_xml.h"
#include "crawler/web/text_lines.h"

namespace crawler::inline web {
namespace {

// How many other lines a text sitemap may have before its first URL.
constexpr int max_lines_before_url = 10;
constexpr size_t sniffed_size = size_t{16} * 1024;

bool is_url_line(std::string_view line) {
  return starts_with_ignoring_case(line, "http://") || starts_with_ignoring_case(line, "https://");
}

bool is_bare_url(std::string_view line) {
  return is_url_line(line) && std::ranges::none_of(line, [](unsigned char c) {
           return c <= ' ' || c == '<' || c == '"';
         });
}

// Whether the first line, and most of the lines, hold a URL and nothing else.
bool is_list_of_urls(std::string_view text) {
  if (!is_bare_url(trim(text.substr(0, text.find_first_of("\r\n"))))) return false;
  int urls = 0;
  int others = 0;
  LineSplitter lines([&](std::string_view line) {
    if (!trim(line).empty()) ++(is_bare_url(trim(line)) ? urls : others);
  });
  lines.feed(text);
  lines.finish();
  return urls > others;
}

// A ContentDecoder skips a gzip layer that is not there, so this undoes none, one or two.
constexpr std::string_view up_to_two_gzips = "gzip, gzip";

}  // namespace

// gzip, then the byte order mark, then XML, JSON or lines of text by the first character.
class SitemapReader::Pipeline {
 public:
  explicit Pipeline(Sink sink)
      : sink_(std::move(sink)),
        gzip_(up_to_two_gzips, [this](std::string_view bytes) { return read_bytes(bytes); }),
        lines_([this](std::string_view line) { read_line(line); }) {}

  bool feed(std::string_view bytes) {
    if (finished_) return false;
    if (gzip_.feed(bytes)) return true;
    if (gzip_.failed()) problem_ = "corrupt gzip data";
    finish();
    return false;
  }

  void finish() {
    if (std::exchange(finished_, true)) return;
    gzip_.finish();
    if (gzip_.failed() && problem_.empty()) problem_ = "cut short";
    read_text(charset_.decode({}, true));
    if (xml_) xml_->finish();
    if (json_) finish_json(*json_);
    // After a problem the last line may be only the start of a URL.
    if (problem_.empty()) lines_.finish();
  }

  bool recognised() const { return xml_ ? xml_->recognised() : has_url_line_ || is_json_feed_; }

  std::string_view problem() const {
    if (!problem_.empty()) return problem_;
    if (finished_ && !recognised()) return size_ == 0 ? "empty" : "not a sitemap";
    if (has_overlong_line_) return "a URL is too long";
    return xml_ ? xml_->problem() : "";
  }

 private:
  bool read_bytes(std::string_view bytes) {
    const std::string_view allowed = bytes.substr(0, max_sitemap_size - size_);
    size_ += allowed.size();
    if (!read_text(charset_.decode(allowed, false))) return false;
    if (allowed.size() < bytes.size()) problem_ = "too large";
    return problem_.empty();
  }

  bool read_text(std::string_view text) {
    if (!started_) {
      // Templates often leave blank lines before the XML declaration, which XML forbids.
      while (!text.empty() && is_ascii_space(text.front())) text.remove_prefix(1);
      if (text.empty()) return true;
      started_ = true;
      if (text.front() == '<') xml_.emplace(sink_, charset_.found_mark());
      if (text.front() == '{') json_.emplace();
    }
    if (xml_) return xml_->feed(text);
    if (json_) return hold_json(*json_, text);
    lines_.feed(text);
    return !has_given_up();
  }

  bool hold_json(std::string& held, std::string_view text) {
    const size_t room = max_json_feed_size - held.size();
    held.append(text.substr(0, room));
    if (text.size() > room) problem_ = "too large";
    return text.size() <= room;
  }

  void finish_json(std::string_view text) {
    is_json_feed_ = is_json_feed(text);
    if (!is_json_feed_) return;
    const std::string_view problem = read_json_feed(text, sink_);
    if (problem_.empty()) problem_ = problem;
  }

  void read_line(std::string_view line) {
    if (has_given_up()) return;
    if (line.size() > max_line_size) {
      has_overlong_line_ = true;
    } else if (is_url_line(trim(line))) {
      has_url_line_ = true;
      sink_(SitemapEntry::page, trim(line));
    }
    if (!has_url_line_) ++lines_before_url_;
  }

  bool has_given_up() const { return lines_before_url_ > max_lines_before_url; }

  Sink sink_;
  ContentDecoder gzip_;
  BomDecoder charset_;
  std::optional<XmlSitemapParser> xml_;
  std::optional<std::string> json_;
  LineSplitter lines_;
  size_t size_ = 0;
  int lines_before_url_ = 0;
  bool started_ = false;
  bool finished_ = false;
  bool is_json_feed_ = false;
  bool has_url_line_ = false;
  bool has_overlong_line_ = false;
  std::string_view problem_;
};

SitemapReader::SitemapReader(Sink sink) : pipeline_(std::make_unique<Pipeline>(std::move(sink))) {}
SitemapReader::~SitemapReader() = default;

bool SitemapReader::feed(std::string_view bytes) {
  return pipeline_->feed(bytes);
}

void SitemapReader::finish() {
  pipeline_->finish();
}

std::string_view SitemapReader::problem() const {
  return pipeline_->problem();
}

bool looks_like_sitemap(std::string_view first_bytes) {
  std::string head;
  ContentDecoder gzip(up_to_two_gzips, [&head](std::string_view bytes) {
    head += bytes.substr(0, sniffed_size - head.size());
    return head.size() < sniffed_size;
  });
  gzip.feed(first_bytes);
  gzip.finish();
  BomDecoder charset;
  const std::string_view text = trim(charset.decode(head, true));
  if (text.starts_with('{')) return is_json_feed(text);
  if (!text.starts_with('<')) return is_list_of_urls(text);
  XmlSitemapParser xml([](SitemapEntry, std::string_view) {}, true);
  xml.feed(text);
  xml.finish();
  return xml.recognised();
}

}  // namespace crawler::inline web
