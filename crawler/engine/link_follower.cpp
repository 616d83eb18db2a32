#include "crawler/engine/link_follower.h"

#include <fmt/format.h>

#include "crawler/web/html/refresh.h"
#include "crawler/web/html/rel.h"
#include "crawler/web/link_header.h"
#include "crawler/web/one_of.h"

namespace crawler::inline engine {
namespace {

using storage::Counter;
using storage::UrlKind;

// For a URL that is as near to the seeds as the one that names it.
Provenance beside(const storage::UrlRow& row, UrlKind kind) {
  return {row.row, row.depth, static_cast<uint8_t>(row.hops + 1), kind, row.url};
}

bool is_named_as_asset(std::string_view path) {
  return equals_any(ascii_lower(path.substr(path.rfind('.') + 1)),
                    {"apng", "avif", "bmp", "css", "gif", "ico", "jpeg", "jpg", "js", "mjs", "otf",
                     "png", "svg", "ttf", "webp", "woff", "woff2"});
}

}  // namespace

void LinkFollower::follow_redirect(const Visit& visit, std::string_view location,
                                   storage::Result& result) {
  const storage::UrlRow& row = visit.lease.task.url;
  // A redirect that leads back here must find this row, to be known for a loop.
  shared_.seen.remember({dedup::fingerprint(row.url, shared_.key), row.row});
  Url to;
  const bool leads_on = resolve(location, &visit.url, to) == UrlStatus::ok;
  if (leads_on && row.depth == 0 && intake_.rules().narrow_to_folder(visit.url, to)) {
    shared_.store.put(storage::FolderSeed{row.url});
  }
  Provenance from = beside(row, row.kind);
  // A site that redirects every path, as to /en/, has not said that there is a sitemap.
  if (row.kind == UrlKind::guess && !(leads_on && may_be_guessed(to) && intake_.rules().covers(to)))
    from.kind = UrlKind::sitemap;
  // A thumbnail's link to its picture is wanted, wherever the site keeps its pictures.
  if (intake_.rules().settings().fetches_assets && is_named_as_asset(visit.url.path()))
    from.kind = UrlKind::asset;
  from.referring_page = visit.lease.task.referrer;
  const LinkIntake::Arrival target = intake_.add_neighbour(location, &visit.url, from);
  result.redirect = target.url ? target.url->href() : location;
  result.redirect_row = target.row;
  if (!target.url) {
    result.error = "the redirect is not to an http or https URL";
  } else if (target.is_too_far) {
    result.error = fmt::format("too many redirects: over {}", storage::most_hops);
  } else if (target.refusal && target.refusal->reason == Counter::out_of_scope && row.depth == 0) {
    shared_.console.warn(fmt::format(
        "the seed {0:.200} redirects to {1:.200}, which is out of scope. To crawl there, add it as "
        "a seed: bloomcrawl crawl {1:.200}",
        row.url, result.redirect));
  }
  if (!target.url || target.is_too_far) result.reason = storage::Reason::other;
}

void LinkFollower::follow(const Visit& visit, std::string_view href, const Url& base, bool nofollow,
                          const LinkLabel* label) {
  const storage::UrlRow& row = visit.lease.task.url;
  const Provenance from{.referrer = row.row, .depth = row.depth + 1, .referrer_url = row.url};
  nofollow ? intake_.add_unfollowed(href, base, from, label)
           : intake_.add_link(href, base, from, label);
}

void LinkFollower::follow_links(const Visit& visit, const Headers& headers, const ScannedPage* page,
                                bool nofollow) {
  if (const auto target = refresh_target(headers.refresh)) follow(visit, *target, visit.url, false);
  visit.response.for_each_header([&](std::string_view name, std::string_view value) {
    if (!equals_ignoring_case(name, "link")) return;
    for_each_header_link(value, [&](std::string_view href, std::string_view rel) {
      if (names_related_page(rel) ||
          (intake_.rules().settings().follows_references && rel == "canonical"))
        follow(visit, href, visit.url, nofollow);
    });
  });
  if (page == nullptr) return;

  intake_.counters()[Counter::trap] += static_cast<int64_t>(page->overlong_hrefs);
  const Url base = base_of(visit.url, *page);
  const bool has_base = page->base.has_value();
  // Links to the parts of one page come in runs, and only the first of a run need be resolved.
  std::string_view last_before_fragment = has_base ? "" : "#";
  for (size_t i = 0; i < page->links.size(); ++i) {
    if (page->links[i].is_asset()) continue;
    std::string_view href = page->links[i].href;
    if (const size_t hash = href.find('#'); hash != std::string_view::npos) {
      href = href.substr(0, hash + 1);
      if ((hash == 0 && !has_base) || std::exchange(last_before_fragment, href) == href) continue;
    }
    follow(visit, href, base, nofollow, page->labels.empty() ? nullptr : &page->labels[i]);
  }
}

void LinkFollower::follow_assets(const Visit& visit, const ScannedPage& page) {
  const Url base = base_of(visit.url, page);
  for (const ScannedLink& link : page.links) {
    if (link.is_asset()) intake_.add_asset(link.href, base, visit.lease.task.url);
  }
}

void LinkFollower::follow_sitemap_entry(const Visit& visit, SitemapEntry entry,
                                        std::string_view href, bool nofollow) {
  if (entry == SitemapEntry::page || nofollow) return follow(visit, href, visit.url, nofollow);
  intake_.add_neighbour(href, &visit.url, beside(visit.lease.task.url, UrlKind::sitemap));
}

void LinkFollower::guess_sitemap(const Visit& visit) {
  intake_.add_neighbour(usual_sitemap, &visit.url, beside(visit.lease.task.url, UrlKind::guess));
}

}  // namespace crawler::inline engine
