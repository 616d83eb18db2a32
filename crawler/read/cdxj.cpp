#include "crawler/read/cdxj.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>
#include <set>

#include "crawler/capture/response.h"
#include "crawler/read/json_line.h"
#include "storage/line_sorter.h"
#include "storage/warc_reader.h"
#include "storage/warc_writer.h"

namespace crawler::inline read {
namespace {

std::string line_for(storage::WarcRecord record, const std::string& file, IndexStyle style) {
  const std::string_view url = record.field("warc-target-uri");
  std::string time(record.field("warc-date"));
  std::erase_if(time, [](char c) { return !is_ascii_digit(c); });
  std::string_view digest = record.field("warc-payload-digest");
  if (!style.is_for_wacz) {
    time.resize(14);
    take_until(digest, ':');
  }
  const Response response{.head = std::move(record.http_head)};
  std::string_view type =
      record.field("warc-type") == "revisit" ? "warc/revisit" : Headers(response).content_type;
  std::string_view status_line = response.head;
  take_until(status_line, ' ');

  Json fields;
  fields["url"] = url;
  if (!type.empty()) fields["mime"] = trim(take_until(type, ';'));
  // A revisit without headers stands for a 304, which confirms a 200.
  fields["status"] = status_line.empty() ? "200" : trim(status_line).substr(0, 3);
  fields["digest"] = digest;
  fields["length"] = std::to_string(record.length);
  fields["offset"] = std::to_string(record.offset);
  fields["filename"] = file;
  return fmt::format("{} {} {}\n", style.key(Url::parse(url).value()), time, json_line(fields));
}

}  // namespace

std::vector<WarcFile> committed_warcs(std::span<const storage::JobFolder> folders) {
  std::vector<WarcFile> files;
  std::set<std::string> names;
  for (const storage::JobFolder& folder : folders) {
    for (const storage::WarcRow& warc : storage::CrawlReader(folder.database()).warcs()) {
      storage::require_committed_length(folder.warcs(), warc);
      if (!names.insert(warc.name).second)
        throw std::runtime_error("two of the jobs have a WARC named " + warc.name);
      files.push_back({folder.warcs() / warc.name, warc.length});
    }
  }
  return files;
}

void index_warcs(const std::vector<WarcFile>& warcs, IndexStyle style, size_t memory,
                 const std::function<void(std::string_view)>& take) {
  storage::LineSorter lines(memory);
  for (const WarcFile& warc : warcs) {
    const std::string name = warc.path.filename();
    storage::WarcReader reader(warc.path, warc.length, storage::WarcReader::Check::gzip);
    while (auto record = reader.next()) {
      const std::string_view type = record->field("warc-type");
      if (type == "response" || type == "revisit")
        lines.add(line_for(std::move(*record), name, style));
    }
  }
  lines.for_each(take);
}

}  // namespace crawler::inline read
