// The URLs of some jobs that did not simply answer: the redirects, and all that are not fine.
#pragma once

#include <mutex>

#include "crawler/read/review/verdict.h"
#include "dedup/key_set.h"
#include "storage/job_folder.h"

namespace crawler::inline read {

// Any thread may call follow().
class Troubles {
 public:
  using UrlTest = std::function<bool(std::string_view url)>;

  // `is_outside` tells the URLs of other sites.
  Troubles(std::span<const storage::JobFolder> folders, UrlTest is_outside, size_t memory);

  // How many of them have no result, for the sake of their hosts.
  int64_t queued() const { return queued_; }
  bool has_dead() const { return has_dead_; }
  bool has_assets() const { return has_assets_; }

  struct Ending {
    Judgement judgement;
    std::string url;  // the last that the redirects lead to
  };
  // Nothing for a URL that is not among them. It also notes that a link points at the URL.
  std::optional<Ending> follow(std::string_view url);

  struct Unlinked {
    Ending ending;
    std::string url;
    std::string referrer;  // none for a seed
    storage::UrlKind kind;
  };
  // Those that neither a redirect nor a call of follow() led to, such as a sitemap's entries.
  void for_each_unlinked(const std::function<void(const Unlinked&)>& take);

 private:
  Judgement judge(std::string_view url, const storage::Result& result);
  void add_job(const storage::JobFolder& folder);
  void add_queued(storage::CrawlReader& database, std::span<const storage::HostId> hosts);
  void add(const storage::PageRow& page, const Judgement& judgement);
  Ending ending_of(std::string url);

  UrlTest is_outside_;
  dedup::KeySet urls_;  // spares nearly every link the lock
  std::mutex mutex_;
  storage::Connection table_;
  int64_t queued_ = 0;
  bool has_dead_ = false;
  bool has_assets_ = false;
};

}  // namespace crawler::inline read
