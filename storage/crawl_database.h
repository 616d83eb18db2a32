// The crawl database's one writing connection. It is the record of truth: all else in a job folder
// is named by it or can be rebuilt from it. One thread at a time.
#pragma once

#include <functional>
#include <span>

#include "storage/crawl_reader.h"
#include "storage/host_queues.h"
#include "storage/migration.h"

namespace storage {

class CrawlDatabase : public CrawlReader {
 public:
  // Makes a database with empty tables. The caller syncs it.
  static void create(const std::filesystem::path& path);

  // Migrates a database of an older format.
  explicit CrawlDatabase(const std::filesystem::path& path, const MigrationProgress& progress = {});

  HostQueues& queues() { return queues_; }

  // All that `change` writes is durable when this returns, or none of it is.
  void transaction(const std::function<void()>& change);

  // Moves all that is committed from the log into the database file. Closing does the same,
  // but says nothing when it fails.
  void checkpoint();

  void set_property(std::string_view name, std::string_view value);
  void set_property(std::string_view name, int64_t value) {
    set_property(name, std::to_string(value));
  }
  // False if the job already has this very chunk.
  bool add_seeds(std::string_view lines, bool typed);

  // Writes all of a batch but its records and counters.
  void write(const Batch& batch);
  void write(const Fact& fact);
  void write(std::span<const WarcRow> warcs);
  void write(const Counters& counters);

  // Moves a URL to a lower depth, under the referrer that reached it there.
  void promote(const UrlRow& url, const UrlRow& shortcut);
  void set_kind(Row row, UrlKind kind);
  // Every link that has been left out so far becomes one of left_out_to_judge().
  void judge_left_out_again();
  // For a URL without a result: another worker has fetched it or, with no name, is to.
  void set_holder(const UrlRow& url, std::string_view holder, Counters& counters);
  // Queues such a URL again.
  void take_back(const UrlRow& url, Counters& counters);
  // All that this worker had fetched is to be fetched again.
  void forget_holder(std::string_view holder);
  // Sets the pages of each host to those that this job or a holder has.
  void recount_pages();
  // Gives their sites to the hosts that served pages while the job had no limit for a site. If
  // there is any such host, it reads every URL.
  void name_sites(const std::function<SiteId(std::string_view url)>& site_of);
  void set_error(Row row, std::string_view error);
  // Replaces a finished URL's result and queues it again. Returns its host.
  HostId requeue(Row row, Counters& counters);
  // The same for every URL that failed or ended in a server's error, or every one that was
  // skipped. Returns how many.
  int64_t requeue_failed(Counters& counters);
  int64_t requeue_skipped(Counters& counters);

  // Queues every URL again, keeps the results so far as earlier ones, and forgets each robots.txt.
  void begin_pass();

 private:
  int64_t requeue_all(const char* sql, Counters& counters);

  HostQueues queues_{connection_};
};

}  // namespace storage
