// Which URL is next, and when. It hands URLs out as leases, and keeps each host's pace.
//
// Any thread may call anything, except where a heading says otherwise.
#pragma once

#include <functional>
#include <mutex>
#include <vector>

#include "frontier/pager.h"
#include "frontier/patience.h"
#include "frontier/progress.h"

namespace frontier {

enum class Ending { none, out_of_work, max_pages, max_bytes, wound_down };

class Frontier {
 public:
  // They are called with the frontier's lock held, and must not call it.
  struct Wakers {
    std::function<void(int fetcher)> fetcher;  // it is to call lease()
    std::function<void()> pager;               // it is to call page()
    std::function<void()> committer;           // awaits_commit() or ending() may have changed
  };
  // `counters` are those of the last commit.
  Frontier(Policy policy, const storage::Counters& counters, Wakers wake);

  // ---- A lease's life

  // Appends the fetcher's new leases: a few at a time, so that the work which it has not begun yet
  // waits here, in order. It must call again at the time returned, which may be now. One fetcher at
  // a time is told when the next host is due, and the others are woken when there is a lease for
  // them.
  std::optional<Time> lease(int fetcher, Time now, std::vector<Lease>& leases,
                            const Capacity& capacity = {});
  // False if the address has its fill of requests: put the lease back, and its host will wait.
  bool claim_address(Lease& lease, uint64_t address);
  // The request is going out, to an origin whose robots.txt asks for this delay.
  void request_sent(Lease& lease, Duration crawl_delay, Time now);
  // For a request that is still open past its lease's patience. Slow requests have half of the
  // connections. If those are taken and other hosts need its connection, this is true: cut the
  // request and put its lease back as too slow, and its host will wait for a slow place.
  bool must_give_way(Lease& lease, Time now);
  // Frees the host for its next request. True if the lease is now to be finished; false if it was
  // taken back for a later try.
  bool end_request(Lease& lease, const Feedback& feedback, Time now);
  // Takes the lease back, to be handed out again as if it never had been.
  void put_back(Lease lease, Time now);
  // Takes back a lease whose answer is a wall in front of the whole host: see Pace::refuse().
  void turn_away(Lease lease, Time answered_at, Time now);

  // Takes the lease back, and blocks its host until the prerequisite has been fetched.
  void require(Lease lease, Prerequisite kind, storage::UrlRow prerequisite, Time now);
  struct PrerequisiteReport {
    Feedback feedback;
    std::optional<storage::UrlRow> next;  // to go on with, in place of unblocking the host
    std::optional<Duration> crawl_delay;
    std::optional<Testimony> testimony;  // for the waiting URL's task
  };
  void finish_prerequisite(Lease lease, PrerequisiteReport report, Time now);

  struct Standing {
    std::string last_served;  // see Host
    storage::Row last_served_row = 0;
    bool is_refusing = false;
  };
  Standing standing_of(const Lease& lease);

  // ---- For the journal, which calls under its own lock so that both agree at each commit

  // A new URL, in the order of the rows. It can be leased at once.
  void offer(const storage::UrlRow& url, std::string_view referrer);
  // `bytes` were downloaded for it.
  void finish(Lease lease, const storage::Result& result, int64_t bytes, Time now);
  // While the journal is full, no lease is handed out.
  void set_journal_full(bool is_full);
  // What politeness must remember of the hosts that have changed since the last call.
  std::vector<storage::HostRow> take_changed_hosts();
  // Whether nothing can happen until a commit.
  bool awaits_commit(bool journal_is_empty) const;
  // For an empty journal. At the end of a depth it goes on to the next, and the crawl does not end.
  Ending ending();

  // ---- For the thread that commits

  // Once for each batch that was taken.
  void committed(const storage::Batch& batch, const Corrections& corrections);
  uint32_t level() const;

  // ---- For the thread that pages

  // Reads from the database what the hosts need next. Call it when woken, and four times a second.
  void page(storage::QueueReader& database, Time now);

  // ---- For the run

  // Until this is called the crawl neither ends nor goes deeper.
  void end_seeding();
  // No lease is handed out from then on, unless this is called again.
  void permit_until(Time end, Time now);
  // While our own network is down, no host that needs a new connection is tried. When it is back,
  // the failures since it last worked are forgiven.
  void begin_outage();
  void end_outage(Time last_worked);
  // Wakes whoever has something to do. The run calls it for URLs that no fetcher has offered.
  void stir();
  // Hands out no more leases, and ends once those that are out are committed.
  void wind_down();
  Progress progress(Time now) const;

 private:
  bool may_lease() const;
  bool is_out_of_work() const;
  bool is_idle() const;
  int most_open() const;
  int slow_places() const;
  size_t fetcher_for(const Host& host, int slot) const;
  bool can_go(const Host& host) const;
  void dispatch(Time now, int caller);
  void wake_pager();
  void end_request(Host& host, Lease& lease, Time now);
  void note_answer(Host& host, const Lease& lease, const Feedback& feedback, Time now);
  void end_lease(Host& host, Lease& lease, Time now, bool got_a_page = false);
  void settle(Host& host);

  const Policy policy_;
  const Wakers wake_;

  mutable std::mutex mutex_;
  Schedule schedule_;
  Pager pager_;
  bool pager_is_woken_ = false;
  Patience patience_;
  struct Inbox {
    std::vector<Lease> leases;
    int work = 0;  // that they will take
    bool can_look_up = true;
  };
  std::vector<Inbox> inboxes_;  // one for each fetcher
  Capacity capacity_;           // as the last of them saw it
  int64_t batches_ = 0;
  std::vector<storage::HostId> changed_hosts_;
  Time watch_ = Time::max();  // when a fetcher will call lease() of its own accord
  int watcher_ = 0;           // that fetcher
  int open_ = 0;              // requests
  int slow_open_ = 0;         // those of them that hold a slow place
  int unfinished_ = 0;        // leases
  // The job's totals, for its limits.
  int64_t pages_;
  int64_t bytes_;
  uint32_t deepest_;
  bool seeding_ = true;
  bool is_journal_full_ = false;
  bool is_in_outage_ = false;
  bool is_winding_down_ = false;
  Time permitted_until_ = Time::max();
  bool is_permitted_ = true;
};

}  // namespace frontier
