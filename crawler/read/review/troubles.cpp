#include "crawler/read/review/troubles.h"

#include <utility>

#include "storage/folder.h"

namespace crawler::inline read {

using storage::PageRow;

Troubles::Troubles(std::span<const storage::JobFolder> folders, UrlTest is_outside, size_t memory)
    : is_outside_(std::move(is_outside)),
      urls_(storage::temporary_folder(), dedup::random_key(), memory / 2),
      table_(memory / 2,
             "CREATE TABLE troubles(url TEXT PRIMARY KEY, verdict, status, reason, redirect, "
             "referrer, kind, is_linked)") {
  for (const storage::JobFolder& folder : folders) add_job(folder);
}

Judgement Troubles::judge(std::string_view url, const storage::Result& result) {
  return judge_result(result, result.status >= 500 && is_outside_(url));
}

void Troubles::add_job(const storage::JobFolder& folder) {
  storage::CrawlReader database(folder.database());
  database.for_each_result([&](const PageRow& page) {
    const Judgement judgement = judge(page.url, page.result);
    if (judgement.verdict != Verdict::fine || !page.result.redirect.empty()) add(page, judgement);
    return true;
  });
  // A host that is down, or asks for a long wait, was asked for few of its URLs. They speak for the
  // rest.
  table_.script("CREATE TABLE IF NOT EXISTS hosts(id INTEGER PRIMARY KEY, url); DELETE FROM hosts");
  database.for_each_failed_try([&](const PageRow& page) {
    const storage::HostId host = database.url(page.row).value().host;
    const Judgement judgement = judge(page.url, page.result);
    if (judgement.verdict == Verdict::blocked ||
        database.host(host).value_or(storage::HostRow()).stalled) {
      table_.run("REPLACE INTO hosts VALUES (?, ?)", host, page.row);
    }
    return true;
  });
  std::vector<storage::HostId> hosts;
  for (storage::Query found = table_.query("SELECT id FROM hosts"); found.next();) {
    hosts.push_back(found.number(0));
    if (hosts.size() == 10'000) add_queued(database, std::exchange(hosts, {}));
  }
  if (!hosts.empty()) add_queued(database, hosts);
}

void Troubles::add_queued(storage::CrawlReader& database, std::span<const storage::HostId> hosts) {
  database.for_each_queued(hosts, [&](storage::HostId host, const PageRow& page) {
    const std::optional<storage::Result> word =
        page.result.error.empty()
            ? database.result(table_.number("SELECT url FROM hosts WHERE id = ?", host))
            : page.result;
    if (!word) return;
    add(page, judge(page.url, *word));
    ++queued_;
  });
}

void Troubles::add(const PageRow& page, const Judgement& judgement) {
  // Nothing links to a guess, and it need not exist.
  if (page.kind == storage::UrlKind::guess && page.result.redirect.empty()) return;
  urls_.add(page.url);
  has_dead_ |= judgement.verdict == Verdict::dead;
  has_assets_ |= page.kind == storage::UrlKind::asset;
  table_.run("REPLACE INTO troubles VALUES (?, ?, ?, ?, ?, ?, ?, 0)", page.url, judgement.verdict,
             judgement.status, judgement.reason, page.result.redirect, page.referrer, page.kind);
}

std::optional<Troubles::Ending> Troubles::follow(std::string_view url) {
  if (!urls_.contains(url)) return std::nullopt;
  const std::lock_guard lock(mutex_);
  table_.run("UPDATE troubles SET is_linked = 1 WHERE url = ? AND NOT is_linked", url);
  return ending_of(std::string(url));
}

Troubles::Ending Troubles::ending_of(std::string url) {
  for (int hop = 0; hop <= 2 * storage::most_hops; ++hop) {
    std::string next;
    {
      storage::Query found =
          table_.query("SELECT verdict, status, reason, redirect FROM troubles WHERE url = ?", url);
      if (!found.next()) return {{}, url};
      if (const auto verdict = found.number<Verdict>(0); verdict != Verdict::fine) {
        return {{verdict, found.number<int>(1), std::string(found.text(2))}, url};
      }
      next = found.text(3);
    }
    url = std::move(next);
  }
  return {{Verdict::dead, 0, "redirect loop"}, url};
}

void Troubles::for_each_unlinked(const std::function<void(const Unlinked&)>& take) {
  storage::Query found = table_.query(
      "SELECT url, referrer, kind FROM troubles t WHERE NOT is_linked AND NOT EXISTS "
      "(SELECT 1 FROM troubles r WHERE r.url = t.referrer AND r.redirect = t.url)");
  while (found.next()) {
    const std::string url(found.text(0));
    take({ending_of(url), url, std::string(found.text(1)), found.number<storage::UrlKind>(2)});
  }
}

}  // namespace crawler::inline read
