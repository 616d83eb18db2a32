#include "crawler/engine/known_actions.h"

#include "crawler/capture/body_scan.h"
#include "crawler/capture/stored_response.h"
#include "crawler/console/interrupted.h"
#include "crawler/job/job_state.h"
#include "crawler/rules/actions.h"
#include "crawler/web/html/content_type.h"

namespace crawler::inline engine {
namespace {

void for_each_stored_link(const storage::JobFolder& folder, storage::CrawlReader& database,
                          storage::SpoolSpace& spools, const std::stop_token& stop,
                          const std::function<void(Url&, const LinkLabel&)>& take) {
  std::map<int64_t, std::filesystem::path> warcs;
  for (const storage::WarcRow& warc : database.warcs()) warcs[warc.id] = folder.warcs() / warc.name;
  ResponseLoader loader;
  PageScanner scanner;
  Url target;
  database.for_each_stored(0, [&](const storage::PageRow& page) {
    if (stop.stop_requested()) throw Interrupted();
    if (page.result.status / 100 != 2 || !is_html(page.result.content_type, "<html>")) return true;
    std::vector<StoredRecord> records;
    for (const storage::WarcPlace& place : places_of(database, page.row, page.result))
      records.push_back({warcs.at(place.file), place});
    Response response;
    loader.load(records, spools, response);
    const ScannedPage* scanned = scan_body(response, Headers(response),
                                           {.wanted = {.labels = true, .controls = true}}, scanner)
                                     .page;
    if (scanned == nullptr) return true;
    const Url base = base_of(Url::parse(page.url).value(), *scanned);
    for (size_t i = 0; i < scanned->links.size(); ++i) {
      if (resolve(scanned->links[i].href, &base, target) == UrlStatus::ok)
        take(target, scanned->labels[i]);
    }
    return true;
  });
}

}  // namespace

void find_known_actions(const storage::JobFolder& folder, storage::CrawlDatabase& database,
                        const Settings& settings, const Rules& rules, size_t memory,
                        const std::stop_token& stop) {
  storage::SpoolSpace spools(folder.scratch(), memory / 2);
  dedup::KeySet settled(folder.scratch(), job_key(database), memory / 2);
  // The first reading finds the plain links, and the second keeps the guarded ones that are left.
  bool has_guarded = false;
  for (const bool wants_guarded : {false, true}) {
    if (wants_guarded && !has_guarded) return;
    for_each_stored_link(folder, database, spools, stop, [&](Url& target, const LinkLabel& label) {
      normalise(target, settings);
      if (!rules.carries_credentials(target)) return;
      const bool is_guarded = action_in_markup(target, label) && !action_in_url(target);
      has_guarded |= is_guarded;
      if (is_guarded != wants_guarded || !settled.add(target.href()) || !is_guarded) return;
      rules.add_guarded(target.href());
      database.write(storage::GuardedUrl{std::string(target.href())});
    });
  }
}

}  // namespace crawler::inline engine
