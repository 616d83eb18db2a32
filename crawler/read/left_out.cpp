#include "crawler/read/left_out.h"

#include "crawler/read/find_rows.h"
#include "crawler/rules/actions.h"
#include "dedup/key_set.h"
#include "storage/folder.h"

namespace crawler::inline read {
namespace {

std::string line_for(Dialect dialect, std::string_view url, std::string_view reason,
                     std::string_view detail, std::string_view referrer) {
  std::string line;
  Line(dialect, line)
      .text("url", url)
      .text("reason", reason)
      .text_or_null("detail", detail)
      .text_or_null("referrer", referrer)
      .end();
  return line;
}

std::string detail_of(const storage::LeftOutRow& link) {
  if (link.reason != storage::Counter::action) return "";
  return link.guard.empty() ? action_in_url(Url::parse(link.link.url).value()).value_or("")
                            : link.guard;
}

// As many of the next links as fit in `memory`.
std::vector<storage::LeftOutRow> next_links(storage::CrawlReader& database, int64_t after,
                                            size_t memory) {
  std::vector<storage::LeftOutRow> links;
  for (size_t bytes = 0; bytes < memory;) {
    std::vector<storage::LeftOutRow> slice =
        database.left_out_after(links.empty() ? after : links.back().id);
    if (slice.empty()) break;
    for (storage::LeftOutRow& link : slice) {
      bytes += 2 * (sizeof(link) + link.link.url.size()) + link.referrer_url.size();
      links.push_back(std::move(link));
    }
  }
  return links;
}

}  // namespace

void export_left_out(std::span<const storage::JobFolder> folders, Dialect dialect, size_t memory,
                     Output& out) {
  if (dialect == Dialect::csv) out.write(line_for(Dialect::csv_header, "", "", "", ""));
  dedup::KeySet written(storage::temporary_folder(), dedup::random_key(), memory / 2);
  for (const storage::JobFolder& folder : folders) {
    storage::CrawlReader database(folder.database());
    for (auto links = next_links(database, 0, memory / 8); !links.empty();
         links = next_links(database, links.back().id, memory / 8)) {
      for (const storage::LeftOutRow& link : without_known(links, folder, database)) {
        if (!written.add(link.link.url)) continue;
        out.write(line_for(dialect, link.link.url,
                           storage::counter_names.at(static_cast<size_t>(link.reason)),
                           detail_of(link), link.referrer_url));
      }
    }
    // These were queued before their rule was known.
    database.for_each_result([&](const storage::PageRow& page) {
      const storage::Reason why = page.result.reason;
      if (page.result.outcome == storage::Outcome::skipped &&
          page.kind != storage::UrlKind::guess) {
        const char* const reason = why == storage::Reason::robots_forbids ? "robots"
                                   : why == storage::Reason::action       ? "action"
                                                                          : "skipped";
        out.write(line_for(dialect, page.url, reason, page.result.error, page.referrer));
      }
      return true;
    });
  }
}

}  // namespace crawler::inline read
