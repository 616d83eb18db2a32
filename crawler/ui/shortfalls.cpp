#include "crawler/ui/shortfalls.h"

#include <fmt/format.h>

#include <set>

#include "crawler/capture/sight.h"
#include "crawler/job/job_state.h"
#include "crawler/job/stored_job.h"
#include "crawler/read/find_rows.h"
#include "crawler/read/job_captures.h"
#include "crawler/read/link_reader.h"
#include "crawler/rules/actions.h"
#include "crawler/rules/rules.h"

namespace crawler::inline ui {
namespace {

using storage::Counter;
using storage::LeftOutRow;
using storage::PageRow;

// A crawl with more pages than this did not end at the site's door.
constexpr int64_t most_pages_at_a_door = 30;

// The first links that were left out for a reason, less those that the job has by another link.
std::vector<LeftOutRow> still_left_out(Counter reason, const storage::JobFolder& folder,
                                       storage::CrawlReader& database) {
  if (database.counters()[reason] == 0) return {};
  std::vector<LeftOutRow> links =
      without_known(database.first_left_out_for(reason), folder, database);
  std::set<std::string> named;
  std::erase_if(links, [&](const LeftOutRow& link) { return !named.insert(link.link.url).second; });
  return links;
}

class Inquiry {
 public:
  Inquiry(const storage::JobFolder& folder, storage::CrawlReader& database,
          const Settings& settings)
      : folder_(folder),
        database_(database),
        settings_(settings),
        counters_(database.counters()),
        pages_(counters_[Counter::fetched] - counters_[Counter::assets]),
        resume_("bloomcrawl resume " + shell_word(folder.root())) {
    if (pages_ > most_pages_at_a_door) return;
    is_at_the_seeds_ = true;
    database.for_each_result([&](const PageRow& page) {
      if (page.kind != storage::UrlKind::page || page.result.outcome != storage::Outcome::fetched)
        return true;
      if (page.depth == 0) seeds_.push_back(page);
      is_at_the_seeds_ &= page.depth == 0;
      return true;
    });
  }

  Shortfall run() {
    for (const auto cause : {&Inquiry::wall, &Inquiry::nofollow, &Inquiry::robots, &Inquiry::rule,
                             &Inquiry::login_form, &Inquiry::no_links}) {
      if (Shortfall found = (this->*cause)(); !found.text.empty()) return found;
    }
    return {};
  }

 private:
  std::string how_to_log_in() const {
    return settings_.stores_warc ? fmt::format(
                                       "If you have a login, save its cookies and run: bloomcrawl "
                                       "recrawl {} --cookies FILE\n",
                                       shell_word(folder_.root()))
                                 : "If you have a login, save its cookies, and start a new job "
                                   "with --cookies FILE.\n";
  }

  Shortfall wall() {
    for (const PageRow& seed : seeds_) {
      const int status = seed.result.status;
      const auto target = Url::parse(seed.result.redirect);
      if (target && is_login(*target)) {
        return {fmt::format("The crawl ended at a login: {:.200} redirects to {:.200}\n{}",
                            seed.url, target->href(), how_to_log_in()),
                true};
      }
      if (status == 401 || status == 403) {
        return {fmt::format("The crawl ended at a refusal: {:.200} answers {}.\n{}", seed.url,
                            status, how_to_log_in()),
                true};
      }
      if (target && is_at_the_seeds_ && seed.result.redirect_row == 0 && !rules().covers(*target)) {
        return {fmt::format("The crawl ended at a redirect out of its scope, from {:.200}\nTo "
                            "crawl there: {} {}\n",
                            seed.url, resume_, shell_word(target->href())),
                true};
      }
    }
    return {};
  }

  Shortfall nofollow() {
    if (!settings_.obeys_nofollow()) return {};
    std::vector<LeftOutRow> links = still_left_out(Counter::nofollow, folder_, database_);
    std::erase_if(links, [&](const LeftOutRow& link) {
      return rules().judge(Url::parse(link.link.url).value(), Role::link).has_value();
    });
    if (links.empty()) return {};
    const bool is_cut_short = is_at_the_seeds_ || std::ssize(links) > pages_;
    return {fmt::format("{}: {:.200} asks that its links not be followed, such as {:.200}\nTo "
                        "follow them all the same: {} --ignore-nofollow\n",
                        is_cut_short ? "The crawl ended early, at nofollow"
                                     : "Some pages are missing because of nofollow",
                        links[0].referrer_url, links[0].link.url, resume_),
            is_cut_short};
  }

  Shortfall robots() {
    if (counters_[Counter::robots] == 0 ||
        (!is_at_the_seeds_ && counters_[Counter::robots] <= pages_))
      return {};
    const std::vector<PageRow> pages = database_.first_skipped(storage::Reason::robots_forbids);
    if (pages.empty()) return {};
    return {fmt::format("{}, such as {:.200}\nIf the site is your own: {} --ignore-robots\n",
                        is_at_the_seeds_
                            ? "The crawl ended early: robots.txt forbids what the seed links to"
                            : "robots.txt forbids more URLs than were fetched",
                        pages[0].url, resume_),
            is_at_the_seeds_};
  }

  // These rules are the user's own.
  Shortfall rule() {
    if (!is_at_the_seeds_) return {};
    for (const Counter reason : {Counter::excluded, Counter::blocklist, Counter::out_of_scope}) {
      for (const LeftOutRow& link : still_left_out(reason, folder_, database_)) {
        const auto refusal = rules().judge(Url::parse(link.link.url).value(), Role::link);
        if (!refusal || link.link.kind != storage::UrlKind::page) continue;
        const std::string_view flag =
            reason == Counter::blocklist ? "--blocklist ''"
            : reason == Counter::excluded
                ? (refusal->detail.empty() ? "--include ''" : "--exclude ''")
            : settings_.scope == ScopeKind::prefix ? "--scope host"
                                                   : "";
        return {fmt::format(
            "No link from the seed was followed, such as {:.200}: {}.\nTo follow it: {} {}\n",
            link.link.url, refusal->describe(), resume_,
            flag.empty() ? shell_word(link.link.url) : std::string(flag))};
      }
    }
    return {};
  }

  Shortfall login_form() {
    if (!settings_.stores_warc || seeds_.empty() || rules().has_credentials()) return {};
    Shortfall found;
    LinkReader reader(settings_);
    Pipeline(16 << 20).run(
        job_captures({&folder_, 1},
                     [&](const PageRow& page) { return page.row == seeds_.back().row; }),
        [&](Capture& capture, size_t) -> Pipeline::Sequel {
          const ScannedPage* page = reader.scan(capture, with_login_signs({}));
          if (sight_of(Url::parse(capture.url).value(), capture.response, Headers(capture.response),
                       page) == Sight::denial) {
            found.text = fmt::format("{:.200} {}, so there may be more behind it.\n{}", capture.url,
                                     describe(Sight::denial), how_to_log_in());
          }
          return {};
        });
    return found;
  }

  Shortfall no_links() {
    const bool has_met_links =
        std::any_of(counters_.values.begin() + storage::first_reason, counters_.values.end(),
                    [](int64_t count) { return count > 0; });
    if (!is_at_the_seeds_ || has_met_links || counters_[Counter::deepest] > 0 || seeds_.empty() ||
        !may_be_page(seeds_.back().result))
      return {};
    return {fmt::format(
        "{:.200} has no links to other pages. Links that a script makes are not found.\n",
        seeds_.back().url)};
  }

  const Rules& rules() {
    if (!rules_) rules_ = rules_of(settings_, database_);
    return *rules_;
  }

  const storage::JobFolder& folder_;
  storage::CrawlReader& database_;
  const Settings& settings_;
  const storage::Counters counters_;
  const int64_t pages_;
  const std::string resume_;
  bool is_at_the_seeds_ = false;  // no page past them was fetched
  std::vector<PageRow> seeds_;    // and where they redirect; only of a small crawl
  std::optional<Rules> rules_;
};

}  // namespace

std::string shell_word(const std::filesystem::path& path) {
  std::string text = path.string();
  if (text.starts_with('-')) text.insert(0, "./");
  const auto is_plain = [](char c) {
    return is_ascii_alphanumeric(c) || std::string_view("./_-").find(c) != std::string_view::npos;
  };
  if (std::ranges::all_of(text, is_plain)) return text;
  std::string word = "'";
  for (const char c : text) word += c == '\'' ? "'\\''" : std::string(1, c);
  return word + "'";
}

Shortfall find_shortfall(const storage::JobFolder& folder, storage::CrawlReader& database,
                         const Settings& settings) {
  return Inquiry(folder, database, settings).run();
}

std::string describe_actions(const storage::JobFolder& folder, storage::CrawlReader& database,
                             bool is_kept) {
  constexpr size_t most_named = 10;
  if (database.counters()[Counter::action] == 0) return "";
  std::vector<std::string> urls;
  for (LeftOutRow& link : still_left_out(Counter::action, folder, database))
    urls.push_back(std::move(link.link.url));
  for (PageRow& page : database.first_skipped(storage::Reason::action))
    urls.push_back(std::move(page.url));
  if (urls.empty()) return "";
  std::string text =
      "These links look like actions, and were not followed with your credentials:\n";
  for (size_t i = 0; i < std::min(urls.size(), most_named); ++i)
    text += fmt::format("  {:.200}\n", urls[i]);
  if (urls.size() > most_named) text += "  and more\n";
  if (is_kept)
    text += fmt::format("To list them with their reasons: bloomcrawl export {} --format left-out\n",
                        shell_word(folder.root()));
  return text + "--allow-action RE follows those that you know to be safe.\n";
}

}  // namespace crawler::inline ui
