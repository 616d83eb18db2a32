#include "crawler/cluster/parcel.h"

#include <fmt/compile.h>

#include <charconv>

#include "crawler/web/ascii.h"
#include "crawler/web/url.h"

namespace crawler::inline cluster {
namespace {

template <class Number>
Number take_number(std::string_view& line, char end = '\t') {
  const std::string_view text = take_until(line, end);
  Number number = 0;
  std::from_chars(text.begin(), text.end(), number);
  return number;
}

}  // namespace

void append_record(std::string& lines, const Record& record) {
  (lines += static_cast<char>(record.type)).append(record.url);
  if (record.type == Record::Type::host) {
    const storage::HostRow& host = record.host;
    lines += fmt::format("\t{}\t{}\t{}\t", host.pages, host.crawl_delay.count(),
                         host.paused_until.time_since_epoch().count());
    if (record.robots) {
      for (const char c : fmt::format("{}\n{}", record.robots->expires.time_since_epoch().count(),
                                      record.robots->text))
        c == '%' || c == '\n' ? append_percent_escape(c, lines) : lines.push_back(c);
    }
  } else {
    lines += fmt::format(FMT_COMPILE("\t{}\t{}\t{}\t"), record.depth, record.hops,
                         static_cast<int>(record.kind));
    (lines.append(record.referrer) += '\t').append(record.holder);
  }
  lines += '\n';
}

void for_each_record(std::string_view lines, const std::function<void(const Record&)>& take) {
  using std::chrono::milliseconds;
  while (!lines.empty()) {
    std::string_view line = take_until(lines, '\n');
    if (line.empty()) continue;
    Record record{.type = static_cast<Record::Type>(line[0])};
    record.url = take_until(line, '\t').substr(1);
    if (record.type == Record::Type::host) {
      record.host.pages = take_number<int64_t>(line);
      record.host.crawl_delay = milliseconds(take_number<int64_t>(line));
      record.host.paused_until = storage::WallTime(milliseconds(take_number<int64_t>(line)));
      if (const std::string file = percent_decode(line); !file.empty()) {
        std::string_view text = file;
        const storage::WallTime expires(milliseconds(take_number<int64_t>(text, '\n')));
        record.robots = {std::string(record.url), expires, std::string(text)};
      }
    } else {
      record.depth = take_number<uint32_t>(line);
      record.hops = take_number<uint8_t>(line);
      record.kind = static_cast<storage::UrlKind>(take_number<uint8_t>(line));
      record.referrer = take_until(line, '\t');
      record.holder = line;
    }
    take(record);
  }
}

}  // namespace crawler::inline cluster
