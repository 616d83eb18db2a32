// Which URL is next, and when; and the journal of all that the next commit must write.
//
// One lock covers both, and a commit takes the whole journal at once. So a page is never committed
// before the links that were added for it, whichever thread won them.
//
// Any thread may call anything, except where a heading says otherwise.
#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <unordered_map>
#include <vector>

#include "frontier/pager.h"
#include "frontier/redirects.h"
#include "frontier/schedule.h"

namespace frontier {

// What holds the crawl back at this moment.
enum class Bottleneck {
  none,
  delay,
  crawl_delay,
  slowed,
  back_off,
  address,
  connections,
  disk,
  cluster
};

struct Progress {
  storage::Counters counters;
  int open = 0;
  size_t hosts = 0;  // that the crawl is working on
  Bottleneck bottleneck = Bottleneck::none;
  Duration wait{};  // the gap or pause behind the bottleneck
  std::string url;  // of the host that it concerns
};

enum class Ending { none, out_of_work, max_pages, max_bytes, wound_down };

class Frontier {
 public:
  // `counters` are those of the last commit. `wake` tells a fetcher to call lease(), and is called
  // with the lock held.
  Frontier(Policy policy, const storage::Counters& counters, std::function<void(int fetcher)> wake);

  // ---- New work

  // Waits while the journal is full, or half full for seeds, which must leave room for the pages.
  // Call it before add(), with no other lock held. False once the frontier is closed.
  enum class Source { links, seeds };
  bool wait_for_room(Source source);
  // Queues a URL that has just won in the seen set, and returns its row. It can be leased at once.
  storage::Row add(storage::UrlRow url, std::string_view referrer = {});
  void add_shortcut(storage::UrlRow known);
  void leave_out(storage::LeftOut link);
  // Says how far the links that earlier rules left out have been judged again, and with what
  // counts.
  void left_out_judged(int64_t id, const storage::Counters& more);
  // Adds a line to the parcel for another worker.
  void post(const std::string& worker, std::string_view line);
  void count(const storage::Counters& more);
  // Until `all` is true the crawl neither ends nor goes deeper.
  void seeds_admitted(int64_t chunks, bool all);

  void put_fact(std::shared_ptr<const storage::Fact> fact);

  // ---- A lease's life

  // Appends the fetcher's new leases. While the fetcher is the one to keep watch, each call returns
  // the time at which it must call again.
  std::optional<Time> lease(int fetcher, Time now, std::vector<Lease>& leases);

  // False if the address has its fill of requests: put the lease back, and its host will wait.
  bool claim_address(Lease& lease, uint64_t address);
  // The request is going out, to an origin whose robots.txt asks for this delay.
  void request_sent(Lease& lease, Duration crawl_delay, Time now);
  // Frees the host for its next request. True if the lease is now to be finished; false if it was
  // taken back for a later try, with `failed try` as its last word.
  bool end_request(Lease& lease, const Feedback& feedback, storage::FailedTry failed_try, Time now);
  void finish(Lease lease, storage::Page page, const storage::Counters& more, Time now);

  // Takes the lease back, to be handed out again as if it never had been.
  void put_back(Lease lease, Time now);

  // Takes the lease back, and blocks its host until the prerequisite is over.
  void send_prerequisite(Lease lease, Prerequisite kind, storage::UrlRow prerequisite, Time now);

  struct Standing {
    std::string last_served;  // see Host
    storage::Row last_served_row = 0;
    bool is_refusing = false;
  };
  Standing standing_of(const Lease& lease);
  // Takes back a lease whose answer is a wall in front of the whole host: see Pace::refuse().
  void turn_away(Lease lease, storage::FailedTry failed_try, Time answered_at, Time now);
  struct PrerequisiteReport {
    Feedback feedback;
    storage::FailedTry failed_try;        // of the waiting URL, if the prerequisite failed
    std::optional<storage::UrlRow> next;  // to go on with, in place of unblocking the host
    std::optional<Duration> crawl_delay;
    std::optional<Testimony> testimony;  // for the waiting URL's task
    storage::Spool records;
  };
  void finish_prerequisite(Lease lease, PrerequisiteReport report, Time now);

  // ---- For the thread that commits

  // Sleeps until there is something to do or `until`. True if a commit should not wait for its
  // time.
  bool wait_for_work(Time until);
  void interrupt();
  storage::Batch take_batch();
  void committed(const storage::Batch& batch, const Amendments& amendments);
  // Reads from the database what the hosts need next, and tells whether the crawl is over.
  Ending replenish(storage::CrawlDatabase& database, Time now);
  uint32_t level() const;

  // No lease is handed out from then on, unless this is called again.
  void permit_until(Time end, Time now);
  // Hands out no more leases, and ends once those that are out are committed.
  void wind_down();

  // Hands out no more leases, and ends all waiting.
  void close();
  Progress progress(Time now) const;

 private:
  bool may_lease() const;
  bool is_out_of_work() const;
  bool needs_commit() const;
  void dispatch(Time now, int caller);
  void end_lease(Host& host, Lease& lease, Time now);
  void settle(Host& host);

  const Policy policy_;
  const std::function<void(int)> wake_;

  mutable std::mutex mutex_;
  std::condition_variable work_for_committer_;
  std::condition_variable journal_has_room_;
  Schedule schedule_;
  Pager pager_;
  std::vector<std::vector<Lease>> inboxes_;
  Time watch_ = Time::max();  // when a fetcher will call lease() of its own accord
  int watcher_ = 0;           // that fetcher
  int open_ = 0;              // requests
  int unfinished_ = 0;        // leases
  bool seeding_ = true;
  bool closed_ = false;
  bool is_winding_down_ = false;
  Time permitted_until_ = Time::max();
  bool is_permitted_ = true;
  bool interrupted_ = false;

  storage::Counters counters_;
  storage::Batch journal_;
  size_t journal_bytes_ = 0;
  std::vector<storage::HostId> dirty_hosts_;
};

}  // namespace frontier
