#include "crawler/job/opening.h"

#include <fmt/format.h>
#include "crawler/job/amendment.h"
#include "crawler/job/cookie_file.h"
#include "crawler/job/job_state.h"
#include "crawler/job/stored_job.h"
#include "crawler/job/usage_error.h"
#include "dedup/fingerprint.h"

namespace crawler::inline job {

namespace {

void begin_job(storage::CrawlDatabase& database, const Seeds& seeds, Settings& settings,
               Console& console) {
  database.set_property(property::key, std::to_string(dedup::random_key()));
  database.set_property(property::created, storage::wall_now().time_since_epoch().count());
  store_seeds(seeds, database, settings, console);
}

void refuse_what_no_cluster_does(const Settings& settings, const Arguments& arguments, Pass pass) {
  if (settings.job.empty() && settings.worker.empty() && settings.secrets.cluster.empty()) return;
  if (settings.job.empty() || settings.worker.empty() || settings.secrets.cluster.empty()) {
    throw UsageError("--cluster, --job and --worker go together");
  }
  const char* const unsupported = pass == Pass::next                  ? "recrawl"
                                  : is_set(arguments, "retry-failed") ? "--retry-failed"
                                  : settings.dedup_is_approximate     ? "--dedup approximate"
                                                                      : nullptr;
  if (unsupported != nullptr)
    throw UsageError(fmt::format("{} does not work in a cluster", unsupported));
}

storage::MigrationProgress shown_on(Console& console) {
  using namespace std::chrono_literals;
  return [&console, due = std::chrono::steady_clock::time_point()](double share) mutable {
    const auto now = std::chrono::steady_clock::now();
    if (!console.shows_progress() || now < due) return;
    due = now + (console.is_terminal() ? 200ms : 2s);
    console.show_progress({fmt::format("migrating the job to format version {}: {:.0f}%",
                                       storage::format_version, 100 * share)});
  };
}

}  // namespace

JobPlan plan_job(const storage::JobFolder& folder, Arguments arguments, Pass pass,
                 Console& console) {
  JobPlan plan{std::move(arguments), pass, !folder.holds_job()};
  plan.seeds = seeds_of(plan.arguments);
  plan.settings =
      make_settings(plan.arguments, plan.is_new ? SecretSettings() : load_secrets(folder));
  if (!plan.is_new) {
    storage::CrawlReader database(folder.database());
    refuse_lasting_changes(stored_settings(database), plan.settings);
  }
  refuse_what_no_cluster_does(plan.settings, plan.arguments, pass);
  report_expired_cookies(plan.settings.secrets.cookies, console);
  return plan;
}

std::unique_ptr<storage::CrawlDatabase> open_job(
    storage::JobFolder& folder, JobPlan& plan, Console& console,
    const std::function<void(storage::CrawlDatabase&)>& complete_seeds) {
  Settings& settings = plan.settings;
  settings.description = to_json(arguments_to_store(plan.arguments));
  const auto keep_settings = [&](storage::CrawlDatabase& database) {
    if (complete_seeds) complete_seeds(database);
    database.set_property(property::settings, settings.description);
    database.set_property(property::blocklist_stamp, stamp_of(settings.blocklist));
    save_secrets(folder, settings.secrets);
  };
  if (plan.is_new) {
    folder.create([&](storage::CrawlDatabase& database) {
      begin_job(database, plan.seeds, settings, console);
      keep_settings(database);
    });
    return std::make_unique<storage::CrawlDatabase>(folder.database());
  }
  folder.require_job();
  folder.lock();
  auto database = std::make_unique<storage::CrawlDatabase>(folder.database(), shown_on(console));
  database->transaction([&] {
    const bool begins_pass =
        plan.pass == Pass::next && may_begin_pass(*database, settings, console);
    amend_job(*database, plan.arguments, plan.seeds, settings, begins_pass, console);
    if (begins_pass) begin_pass(*database, console);
    keep_settings(*database);
  });
  return database;
}

}  // namespace crawler::inline job
