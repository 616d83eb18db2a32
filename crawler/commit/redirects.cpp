#include "crawler/commit/redirects.h"

#include <set>

namespace crawler::inline commit {
namespace {

using storage::Row;

bool closes_loop(storage::CrawlReader& database, Row source) {
  Row row = source;
  for (int hop = 0; hop <= storage::most_hops; ++hop) {
    const auto result = database.result(row);
    if (!result || result->redirect_row == 0) return false;
    row = result->redirect_row;
    if (row == source) return true;
  }
  return false;
}

// Every URL whose redirects lead to this one.
std::set<Row> leading_to(storage::CrawlReader& database, Row target) {
  std::set<Row> found;
  for (std::vector<Row> open = {target}; !open.empty();) {
    const Row row = open.back();
    open.pop_back();
    for (const Row source : database.redirects_to(row)) {
      if (found.insert(source).second) open.push_back(source);
    }
  }
  return found;
}

// False if all that lead into the loop have had their second try.
bool ask_again(storage::CrawlDatabase& database, Row closer, frontier::Corrections& corrections) {
  std::set<Row> rows = leading_to(database, closer);
  std::erase_if(rows, [&](Row row) { return database.times_fetched(row) > 1; });
  // The URL that closed the loop is most likely the gate, whose work is done.
  if (rows.size() > 1 && database.result(closer)->redirect_row != closer) rows.erase(closer);
  for (const Row row : rows) requeue(database, row, corrections);
  return !rows.empty();
}

}  // namespace

frontier::Corrections settle_redirects(storage::CrawlDatabase& database,
                                       const storage::Batch& batch, uint32_t level) {
  frontier::Corrections corrections;
  settle_roles(database, batch, level, corrections);

  // Latest first: where a whole loop is in this batch, its last redirect is the one that closed it.
  std::set<Row> reported;
  for (auto page = batch.pages.rbegin(); page != batch.pages.rend(); ++page) {
    if (page->result.redirect_row == 0 || reported.contains(page->row)) continue;
    if (!closes_loop(database, page->row)) continue;
    if (page->site_has_cookies && ask_again(database, page->row, corrections)) continue;
    database.set_error(page->row, "redirect loop");
    ++corrections.counters[storage::Counter::redirect_loop];
    reported.merge(leading_to(database, page->row));
  }
  return corrections;
}

}  // namespace crawler::inline commit
