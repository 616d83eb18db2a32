#include "crawler/read/file_captures.h"

#include <fmt/core.h>

#include <charconv>
#include <cstdio>
#include <deque>
#include <utility>

#include "crawler/web/chunked.h"
#include "crawler/web/content_coding.h"
#include "crawler/web/html/content_type.h"
#include "crawler/web/html/page_scanner.h"
#include "storage/warc_parser.h"

namespace crawler::inline read {
namespace {

using Captures = std::deque<std::unique_ptr<Capture>>;

// Makes captures of the records that hold, or stand for, an HTML page with a status of 2xx.
class WarcSplitter {
 public:
  WarcSplitter(storage::SpoolSpace& spools, Captures& ready) : spools_(spools), ready_(ready) {}

  void feed(std::string_view bytes) {
    const storage::PayloadSink append = [this](std::string_view piece) {
      capture_->response.body.append(piece);
    };
    const storage::PayloadSink take = [&](std::string_view piece) {
      if (!std::exchange(has_begun_, true)) begin(parser_.record());
      if (capture_) dechunker_ ? dechunker_->feed(piece, append) : append(piece);
    };
    while (!bytes.empty() && parser_.read(bytes, take)) {
      ++records_;
      has_begun_ = false;
      if (capture_ && dechunker_) append(dechunker_->rest());
      if (capture_) ready_.push_back(std::move(capture_));
    }
  }

  bool is_between_records() const { return parser_.is_between_records(); }
  int64_t records() const { return records_; }

 private:
  void begin(storage::WarcRecord& record) {
    const std::string_view type = record.field("warc-type");
    auto capture = std::make_unique<Capture>();
    Response& response = capture->response;
    response.head = std::move(record.http_head);
    if (type == "resource") {
      response.head =
          fmt::format("HTTP/1.1 200\r\nContent-Type: {}\r\n\r\n", record.field("content-type"));
    } else if (type != "response" && type != "revisit") {
      return;
    }
    std::string_view status = response.head;
    take_until(status, ' ');
    std::from_chars(status.begin(), status.end(), response.status);
    const Headers headers(response);
    std::string_view url = record.field("warc-target-uri");
    if (url.starts_with('<') && url.ends_with('>')) url = url.substr(1, url.size() - 2);
    if (response.status / 100 != 2 || !is_html(headers.content_type, "<html>")) return;

    capture->url = url;
    capture->date = record.field("warc-date");
    capture->digest = record.field("warc-payload-digest");
    capture->is_revisit = type == "revisit";
    if (!record.field("warc-truncated").empty())
      capture->warning = "the record is marked as truncated";
    if (!record.field("warc-segment-number").empty())
      capture->warning = "only the first segment of the record was read";
    response.body = storage::Spool(spools_);
    dechunker_ = headers.is_chunked ? std::optional(Dechunker()) : std::nullopt;
    capture_ = std::move(capture);
  }

  storage::SpoolSpace& spools_;
  Captures& ready_;
  storage::WarcParser parser_;
  bool has_begun_ = false;
  int64_t records_ = 0;
  std::unique_ptr<Capture> capture_;
  std::optional<Dechunker> dechunker_;
};

// Its functions throw std::runtime_error, in words that follow the file's name.
class FileReader {
 public:
  FileReader(const std::string& path, const std::string& base, storage::SpoolSpace& spools,
             Captures& ready)
      : file_(path == "-" ? stdin : std::fopen(path.c_str(), "rbe"),
              path == "-" ? std::feof : std::fclose),
        ready_(ready),
        warc_(spools, ready),
        page_(std::make_unique<Capture>()) {
    if (!file_) throw std::system_error(errno, std::generic_category(), "cannot read it");
    page_->url = path;
    page_->base = base;
    page_->response.status = 200;
    page_->response.head =
        fmt::format("HTTP/1.1 200\r\nContent-Type: {}\r\n\r\n",
                    ascii_lower(path).ends_with(".xhtml") ? "application/xhtml+xml" : "text/html");
    page_->response.body = storage::Spool(spools);
  }

  // False at the end of the file.
  bool read_some() {
    std::array<char, 16 << 10> bytes;  // so few, since they may decode to a thousand times as many
    const size_t size = std::fread(bytes.data(), 1, bytes.size(), file_.get());
    if (std::ferror(file_.get()) != 0)
      throw std::system_error(errno, std::generic_category(), "cannot read it");
    try {
      size > 0 ? static_cast<void>(decoder_.feed({bytes.data(), size})) : decoder_.finish();
      if (size == 0 && kind_ == Kind::unknown) take({}, true);
    } catch (const storage::WarcParser::Fault& fault) {
      throw std::runtime_error(
          fmt::format("record {} is bad: {}", warc_.records() + 1, fault.what()));
    }
    if (decoder_.failed()) throw std::runtime_error("its compressed data is damaged or cut short");
    if (size > 0) return true;
    if (!warc_.is_between_records())
      throw std::runtime_error(fmt::format("it ends inside record {}", warc_.records() + 1));
    if (kind_ == Kind::html) ready_.push_back(std::move(page_));
    return false;
  }

 private:
  enum class Kind { unknown, html, warc };

  static Kind kind_of(std::string_view first) {
    if (trim(first).starts_with("WARC/")) return Kind::warc;
    if (first.starts_with("PK\3\4"))
      throw std::runtime_error("it is a ZIP: unzip it, and name the files in it");
    const bool is_binary =
        first.starts_with("%PDF") || first.substr(0, 512).find('\0') != std::string_view::npos;
    const bool is_utf16 = first.starts_with("\xFF\xFE") || first.starts_with("\xFE\xFF");
    if (is_binary && !is_utf16 && !is_html("", first))
      throw std::runtime_error("it is neither HTML nor a WARC");
    return Kind::html;
  }

  bool take(std::string_view bytes, bool is_last = false) {
    if (kind_ == Kind::unknown) {
      bytes = first_.append(bytes);
      if (first_.size() < 1024 && !is_last) return true;
      kind_ = kind_of(first_);
    }
    kind_ == Kind::warc ? warc_.feed(bytes) : page_->response.body.append(bytes);
    return true;
  }

  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
  Captures& ready_;
  // Each coding is skipped if its magic number is not there.
  ContentDecoder decoder_{"gzip, zstd", [this](std::string_view bytes) { return take(bytes); }};
  Kind kind_ = Kind::unknown;
  std::string first_;
  WarcSplitter warc_;
  std::unique_ptr<Capture> page_;
};

}  // namespace

CaptureSource file_captures(std::vector<std::string> paths, std::string base,
                            std::function<void(const std::string&)> complain) {
  struct State {
    size_t next = 0;
    Captures ready;
    std::unique_ptr<FileReader> reader;
  };
  return
      [paths = std::move(paths), base = std::move(base), complain = std::move(complain),
       state = std::make_shared<State>()](storage::SpoolSpace& spools) -> std::unique_ptr<Capture> {
        auto& [next, ready, reader] = *state;
        while (ready.empty() && next < paths.size()) {
          try {
            if (!reader) reader = std::make_unique<FileReader>(paths[next], base, spools, ready);
            if (reader->read_some()) continue;
          } catch (const std::runtime_error& error) {
            complain(fmt::format("{}: {}", paths[next], error.what()));
          }
          reader.reset();
          ++next;
        }
        if (ready.empty()) return nullptr;
        std::unique_ptr<Capture> capture = std::move(ready.front());
        ready.pop_front();
        return capture;
      };
}

}  // namespace crawler::inline read
