#include "crawler/read/text_reader.h"

#include <fmt/core.h>

#include "crawler/capture/body_scan.h"
#include "crawler/console/figures.h"
#include "crawler/read/link_reader.h"
#include "crawler/web/html/content_type.h"
#include "storage/sha1.h"

namespace crawler::inline read {
namespace {

storage::Spool decoded(const Response& response, const Headers& headers, size_t most_bytes,
                       storage::SpoolSpace& spools, std::string& warning) {
  storage::Spool page(spools);
  page.expect(std::min<uint64_t>(response.body.size(), most_bytes));
  const bool is_valid = decode_body(response, headers, [&](std::string_view bytes) {
    const size_t room = most_bytes - page.size();
    page.append(bytes.substr(0, room));
    if (bytes.size() > room)
      warning = fmt::format("only the first {} were read (--memory allows more)",
                            format_size(most_bytes));
    return bytes.size() <= room;
  });
  if (!is_valid && warning.empty())
    warning = fmt::format("the body is not valid {:.40}", headers.content_encoding);
  return page;
}

}  // namespace

void TextReader::read(const Capture& capture, const std::function<void(PageText&)>& take) {
  Allowance::Share share(allowance_);
  PageText text{.digest = capture.digest, .warning = capture.warning};
  fill(capture, share, text);
  take(text);
}

const ScannedPage& TextReader::scan(std::string_view page, std::string_view type, Wanted wanted) {
  scanner_.start(type, wanted);
  scanner_.feed(page);
  return scanner_.finish();
}

void TextReader::fill(const Capture& capture, Allowance::Share& share, PageText& text) {
  const Headers headers(capture.response);
  const storage::Spool spool =
      decoded(capture.response, headers, allowance_.total() / ParserProcess::own_cost, spools_,
              text.warning);
  share.take(spool.size() * ParserProcess::usual_cost);
  std::string page;
  page.reserve(spool.size());
  spool.read([&](std::string_view bytes) { return !page.append(bytes).empty(); });
  if (!is_html(headers.content_type, page)) return;

  const ScannedPage& scanned = scan(page, headers.content_type, {});
  text.signals = capture.signals.value_or(signals_of(directives_of(headers, &scanned)));
  text.kind = PageText::Kind::opted_out;
  if ((text.signals & unwanted_signals_) != 0) return;
  text.title = scanned.title;
  if (text.digest.empty()) text.digest = digest_of(capture.response.body);
  convert_to_utf8(page, scanned.charset, transcoder_);

  const std::optional<Url> base = base_of(capture, scanned);
  const PageSource source{page, parse_content_type(headers.content_type).syntax,
                          base ? base->href() : "", text.title};
  ParserProcess::Attempt attempt = parser_.extract(source, options_, share, spool.size());
  text.kind = PageText::Kind::extracted;
  text.extraction = std::move(attempt.extraction);
  if (attempt.death != ParserProcess::Death::none) {
    text.kind = PageText::Kind::plain_only;
    const ScannedPage& plain = scan(page, "text/html;charset=utf-8", {.text = true});
    TextWriter writer(options_.style);
    for (std::string_view lines = plain.text; !lines.empty(); writer.end_paragraph())
      writer.add_words(take_until(lines, '\n'));
    text.extraction = {.text = writer.finish()};
    text.extraction.fields.resize(options_.selections.size());
    text.warning =
        fmt::format("{}{}plain text of the whole page: the parser {}", text.warning,
                    text.warning.empty() ? "" : "; ",
                    attempt.death == ParserProcess::Death::time ? "ran out of time"
                                                                : "crashed or ran out of memory");
    if (plain.over_limit) text.warning += "; it ends at the limit on links";
  }
  if (text.extraction.language.empty()) text.extraction.language = headers.content_language;
}

}  // namespace crawler::inline read
