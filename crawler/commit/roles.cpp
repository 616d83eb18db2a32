#include "crawler/commit/roles.h"

namespace crawler::inline commit {
namespace {

using storage::Outcome;
using storage::Result;
using storage::UrlKind;
using storage::UrlRow;

bool is_html_page(const Result& result) {
  return result.status / 100 == 2 && result.content_type.contains("html");
}

bool is_unread_as_sitemap(const Result& result) {
  return result.status / 100 == 2 && !is_html_page(result) &&
         (result.marks & (storage::read_as_sitemap | storage::asset)) == 0;
}

class Roles {
 public:
  Roles(storage::CrawlDatabase& database, frontier::Corrections& corrections)
      : database_(database), corrections_(corrections) {}

  void meet(const UrlRow& again, uint32_t level) {
    UrlRow known = database_.url(again.row).value();
    const bool becomes_seed = again.is_seed() && !known.is_seed();
    if (becomes_seed || known.depth > std::max(level, again.depth)) {
      database_.promote(known, again);
      corrections_.changed_queues.push_back(known.host);
      std::tie(known.depth, known.hops) = std::tie(again.depth, again.hops);
    }
    if (!raise(known, again.kind) && becomes_seed) catch_up(known);
  }

  // For a page that was on its way while its role rose.
  void finish(const storage::Page& page) {
    const Result& result = page.result;
    if (result.outcome != Outcome::skipped && result.redirect.empty() &&
        !is_unread_as_sitemap(result) && (result.marks & storage::outside) == 0)
      return;
    const UrlRow url = database_.url(page.row).value();
    if (url.kind != page.kind || url.is_seed() != page.is_seed) catch_up(url);
  }

 private:
  bool raise(UrlRow& url, UrlKind kind) {
    if (precedence_of(kind) <= precedence_of(url.kind)) return false;
    // A page of the site stays one: it has been read for all that it holds.
    if (const auto result = database_.final_result(url.row);
        result && result->outcome == Outcome::fetched && is_html_page(*result) &&
        (result->marks & storage::outside) == 0)
      return false;
    database_.set_kind(url.row, url.kind = kind);
    catch_up(url);
    return true;
  }

  // Does what is still to be done for a URL whose result is from before its role rose.
  void catch_up(const UrlRow& url) {
    const std::optional<Result> result = database_.final_result(url.row);
    if (!result) return;
    if (result->redirect_row != 0) {
      UrlRow target = database_.url(result->redirect_row).value();
      raise(target, url.kind);  // A loop ends at a URL that has risen already.
    } else if (result->outcome == Outcome::skipped || !result->redirect.empty() ||
               (url.is_seed() && (result->marks & storage::outside) != 0) ||
               (url.kind == UrlKind::sitemap && is_unread_as_sitemap(*result))) {
      requeue(database_, url.row, corrections_);
    }
  }

  storage::CrawlDatabase& database_;
  frontier::Corrections& corrections_;
};

}  // namespace

void requeue(storage::CrawlDatabase& database, storage::Row row,
             frontier::Corrections& corrections) {
  const bool was_a_page = database.result(row).value().outcome == Outcome::fetched;
  corrections.changed_queues.push_back(database.requeue(row, corrections.counters));
  if (was_a_page) corrections.lost_pages.push_back(corrections.changed_queues.back());
}

void settle_roles(storage::CrawlDatabase& database, const storage::Batch& batch, uint32_t level,
                  frontier::Corrections& corrections) {
  Roles roles(database, corrections);
  for (const storage::Page& page : batch.pages) roles.finish(page);
  for (const UrlRow& again : batch.shortcuts) roles.meet(again, level);
}

}  // namespace crawler::inline commit
