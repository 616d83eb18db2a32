#include "crawler/read/text.h"

#include <deque>

#include "crawler/read/line.h"
#include "crawler/read/text_reader.h"
#include "dedup/key_set.h"
#include "storage/folder.h"

namespace crawler::inline read {
namespace {

constexpr uint8_t opt_outs = storage::noindex | storage::noai | storage::tdm_reserved;

std::string line_for(const Capture& capture, const PageText& page,
                     const std::vector<std::string>& names) {
  std::string bytes;
  Line line(Dialect::json, bytes);
  const auto is_ours = [&](std::string_view name) { return !std::ranges::contains(names, name); };
  const std::initializer_list<std::pair<std::string_view, std::string_view>> provenance = {
      {"url", capture.url},         {"title", page.title},   {"lang", page.extraction.language},
      {"fetched_at", capture.date}, {"digest", page.digest}, {"warning", page.warning}};
  for (const auto& [name, value] : provenance) {
    if (is_ours(name)) line.text_or_null(name, value);
  }
  if (is_ours("opted_out")) line.flag("opted_out", (page.signals & opt_outs) != 0);
  if (is_ours("text")) line.text("text", page.extraction.text);
  for (size_t i = 0; i < names.size(); ++i) line.texts(names[i], page.extraction.fields[i]);
  line.end();
  return bytes;
}

// Equal for pages with the same title, text and fields. Pages without text are told by their bytes.
std::string content_key(const PageText& page, uint64_t key) {
  dedup::Fingerprint sum = dedup::fingerprint(page.title, key);
  const auto add = [&](std::string_view part) {
    const uint64_t before = sum.high;
    sum = dedup::fingerprint(part, sum.low);
    sum.high ^= before;
  };
  add(page.extraction.text.empty() ? page.digest : page.extraction.text);
  for (const std::vector<std::string>& values : page.extraction.fields) {
    add(std::to_string(values.size()));
    for (const std::string& value : values) add(value);
  }
  return std::string(storage::bytes_of(&sum));
}

}  // namespace

TextCounts export_text(const CaptureSource& source, const TextOptions& options, Output& out) {
  Pipeline pipeline(options.memory);
  Allowance allowance(options.memory / 2);
  const uint64_t key = dedup::random_key();
  dedup::KeySet written(storage::temporary_folder(), key, options.memory / 8);
  std::deque<TextReader> readers;
  while (readers.size() < pipeline.threads()) {
    readers.emplace_back(options.extraction, options.keeps_opted_out ? 0 : opt_outs, allowance,
                         pipeline.spools());
  }

  TextCounts counts;
  pipeline.run(source, [&](Capture& capture, size_t thread) -> Pipeline::Sequel {
    if (capture.is_revisit) return [&] { ++counts.duplicates; };
    Pipeline::Sequel sequel;
    readers[thread].read(capture, [&](PageText& page) {
      if (page.kind == PageText::Kind::not_html) return;
      if (page.kind == PageText::Kind::opted_out) {
        sequel = [&] { ++counts.opted_out; };
        return;
      }
      const auto line = std::make_shared<storage::Spool>(pipeline.spools());
      line->append(line_for(capture, page, options.field_names));
      sequel = [&, line, kind = page.kind, digest = page.digest, content = content_key(page, key)] {
        if (!options.keeps_duplicates && !(written.add(digest) && written.add(content))) {
          ++counts.duplicates;
          return;
        }
        ++counts.written;
        counts.plain_only += kind == PageText::Kind::plain_only ? 1 : 0;
        out.write(*line);
      };
    });
    return sequel;
  });
  return counts;
}

}  // namespace crawler::inline read
