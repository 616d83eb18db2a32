#include "crawler/read/review/link_review.h"

#include <fmt/core.h>

#include <deque>

#include "crawler/console/interrupted.h"
#include "crawler/read/job_captures.h"
#include "crawler/read/link_reader.h"
#include "crawler/read/review/troubles.h"
#include "crawler/web/html/refresh.h"
#include "storage/folder.h"

namespace crawler::inline read {
namespace {

using Folders = std::span<const storage::JobFolder>;

// Browsers, and the routers of scripts, give these a meaning without any element.
bool needs_no_anchor(std::string_view fragment) {
  return fragment.empty() || equals_ignoring_case(fragment, "top") || fragment.starts_with('!') ||
         fragment.starts_with('/');
}

class Review {
 public:
  Review(Folders folders, const Settings& settings, const Rules* rules, size_t memory,
         std::stop_token stop, Findings& findings)
      : folders_(folders),
        rules_(rules),
        stop_(std::move(stop)),
        findings_(findings),
        pipeline_(memory),
        troubles_(
            folders, [this](std::string_view url) { return is_thorough() && !is_inside(url); },
            memory / 8),
        anchors_(storage::temporary_folder(), dedup::random_key(), memory / 4) {
    while (readers_.size() < pipeline_.threads()) readers_.emplace_back(settings);
  }

  CheckTotals run() {
    if (is_thorough()) gather_anchors();
    CheckTotals counts = is_thorough() || troubles_.has_dead() ? follow_links() : CheckTotals();
    troubles_.for_each_unlinked([&](const Troubles::Unlinked& url) {
      add(url.url, url.ending, url.referrer,
          url.kind == storage::UrlKind::sitemap ? "a sitemap of its site" : "");
    });
    counts.crawl = storage::CrawlReader(folders_[0].database()).counters();
    counts.untried = counts.crawl.queued() - troubles_.queued();
    return counts;
  }

 private:
  bool is_thorough() const { return rules_ != nullptr; }
  bool is_inside(std::string_view url) const { return rules_->covers(Url::parse(url).value()); }

  void for_each_capture(const std::function<bool(const storage::PageRow&)>& is_wanted,
                        const Pipeline::Work& work) {
    pipeline_.run(job_captures(folders_,
                               [&](const storage::PageRow& page) {
                                 if (stop_.stop_requested()) throw Interrupted();
                                 return is_wanted(page);
                               }),
                  work);
  }

  // The set gets "URL" for each page whose anchors are all known, "URL#id" for each of them, and
  // "#URL" for a redirect that names a fragment of its own.
  void gather_anchors() {
    const auto is_wanted = [](const storage::PageRow& page) {
      return may_be_page(page.result) || !page.result.redirect.empty();
    };
    for_each_capture(is_wanted, [&](Capture& capture, size_t thread) -> Pipeline::Sequel {
      const Headers headers(capture.response);
      if (headers.location.contains('#')) anchors_.add('#' + capture.url);
      const ScannedPage* page =
          headers.location.empty() ? readers_[thread].scan(capture, {.ids = true}) : nullptr;
      if (page == nullptr || page->has_more_ids || !readers_[thread].warning().empty()) return {};
      // The page that a refresh leads to may be the one that is meant.
      const auto leads_on = [](const ScannedLink& link) { return link.kind == LinkKind::refresh; };
      if (refresh_target(headers.refresh) || std::ranges::any_of(page->links, leads_on)) return {};
      anchors_.add(capture.url);
      std::string key = capture.url + '#';
      for (const std::string_view id : page->ids)
        anchors_.add(key.replace(capture.url.size() + 1, std::string::npos, id));
      return {};
    });
  }

  CheckTotals follow_links() {
    const Wanted wanted{.assets = is_thorough() || troubles_.has_assets(),
                        .labels = true,
                        .references = is_thorough()};
    const auto is_wanted = [&](const storage::PageRow& page) {
      if (wanted.assets && may_be_style_sheet(page.result) && page.kind == storage::UrlKind::asset)
        return true;
      return (may_be_page(page.result) || may_be_style_sheet(page.result)) &&
             (!is_thorough() || is_inside(page.url));
    };
    CheckTotals counts;
    for_each_capture(is_wanted, [&](Capture& capture, size_t thread) -> Pipeline::Sequel {
      LinkReader& reader = readers_[thread];
      const ScannedPage* page = reader.scan(capture, wanted);
      if (page == nullptr || (is_thorough() && !reader.is_style_sheet() && !is_inside(capture.url)))
        return {};
      int64_t links = 0;
      reader.for_each_link(capture, *page, [&](const FoundLink& link) {
        links += link.status != UrlStatus::other_scheme ? 1 : 0;
        follow(link, capture.url);
      });
      return [&counts, links, is_page = !reader.is_style_sheet()] {
        counts.pages += is_page ? 1 : 0;
        counts.links += links;
      };
    });
    return counts;
  }

  void follow(const FoundLink& link, std::string_view source) {
    if (link.status == UrlStatus::invalid && is_thorough()) {
      findings_.add(without_password(link.href), {Verdict::dead, 0, "not a valid URL"}, source,
                    link.label.text);
    }
    if (link.status != UrlStatus::ok) return;
    const std::optional<Troubles::Ending> ending = troubles_.follow(link.target);
    if (ending && ending->judgement.verdict != Verdict::fine)
      return add(link.target, *ending, source, link.label.text);

    const std::string_view page = ending ? std::string_view(ending->url) : link.target;
    const std::string_view fragment = link.fragment.substr(0, link.fragment.find(":~:"));
    if (!is_thorough() || needs_no_anchor(fragment) || link.kind >= LinkKind::asset ||
        has_anchor(page, fragment) ||
        (ending && anchors_.contains(std::string("#").append(link.target)))) {
      return;
    }
    const Judgement judgement =
        is_inside(page)
            ? Judgement{Verdict::dead, 0, "no such anchor"}
            : Judgement{Verdict::doubtful, 0, "no such anchor, unless a script adds it"};
    findings_.add(fmt::format("{}#{}", link.target, fragment), judgement, source, link.label.text);
  }

  bool has_anchor(std::string_view page, std::string_view fragment) const {
    thread_local std::string key;
    return anchors_.contains(key.assign(page).append("#").append(fragment)) ||
           !anchors_.contains(page) ||
           anchors_.contains(key.assign(page).append("#").append(percent_decode(fragment)));
  }

  void add(std::string_view target, const Troubles::Ending& ending, std::string_view source,
           std::string_view text) {
    Judgement judgement = ending.judgement;
    if (judgement.verdict >= Verdict::unchecked) return;
    if (ending.url != target) judgement.reason += ", after a redirect to " + ending.url;
    findings_.add(target, judgement, source, text);
  }

  const Folders folders_;
  const Rules* const rules_;
  const std::stop_token stop_;
  Findings& findings_;
  Pipeline pipeline_;
  std::deque<LinkReader> readers_;
  Troubles troubles_;
  dedup::KeySet anchors_;
};

}  // namespace

CheckTotals check_links(const storage::JobFolder& folder, const Settings& settings,
                        const Rules& rules, size_t memory, const std::stop_token& stop,
                        Findings& findings) {
  return Review({&folder, 1}, settings, &rules, memory, stop, findings).run();
}

void find_broken_links(Folders folders, const Settings& settings, size_t memory,
                       Findings& findings) {
  Review(folders, settings, nullptr, memory, {}, findings).run();
}

}  // namespace crawler::inline read
