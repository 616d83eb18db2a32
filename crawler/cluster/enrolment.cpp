#include "crawler/cluster/enrolment.h"

#include <fmt/format.h>

#include <thread>

#include "crawler/cluster/courier.h"
#include "crawler/job/job_state.h"
#include "crawler/job/stored_job.h"
#include "crawler/job/usage_error.h"
#include "crawler/web/site.h"
#include "storage/sha1.h"

namespace crawler::inline cluster {
namespace {

using namespace std::chrono_literals;

// Workers that are started together may come before the one with the seeds.
constexpr auto patience_for_a_founder = 5s;

Names secrets_in(const SecretSettings& secrets) {
  Names names;
  if (!secrets.headers.empty()) names.insert("header");
  if (!secrets.cookies.empty()) names.insert("cookies");
  if (!secrets.proxy.empty()) names.insert("proxy");
  if (!secrets.logins.empty()) names.insert("URL");
  return names;
}

// The count of the chunks, and a digest of them all.
std::pair<int64_t, std::string> seeds_in(storage::CrawlReader& database) {
  int64_t count = 0;
  storage::Sha1 sha1;
  for (const storage::SeedChunk& chunk : database.seed_chunks()) {
    sha1.add(chunk.lines);
    ++count;
  }
  return {count, sha1.finish()};
}

}  // namespace

Enrolment::Enrolment(JobPlan& plan, const storage::JobFolder& folder, Console& console)
    : plan_(plan) {
  const Settings& own = plan.settings;
  bool has_seeds = !plan.seeds.empty();
  std::string identity;
  if (folder.holds_job()) {
    storage::CrawlReader database(folder.database());
    roster_ = roster_from(database.property(property::roster));
    identity = database.property(property::key);
    is_member_ = roster_.version > 0;
    has_seeds = true;
  }
  try {
    board_.emplace(RedisAddress::parse(own.secrets.cluster), own.job);
    // Running workers may be about to give the job back to a Redis that has just started.
    if (!is_member_ && !board_->has_outlasted_old_heartbeats()) std::this_thread::sleep_for(500ms);
    Roster found = board_->roster();
    if (found.version == 0 && !has_seeds)
      console.say(fmt::format("Waiting for the job {} to be started.", own.job));
    for (auto waited = 0ms; found.version == 0 && !has_seeds;
         waited += 50ms, found = board_->roster()) {
      if (waited >= patience_for_a_founder)
        throw UsageError(
            fmt::format("Redis has no job named {}: its first worker needs the seeds", own.job));
      std::this_thread::sleep_for(50ms);
    }
    // The courier puts back what Redis has lost, and refuses another job.
    if (!is_member_ || (found.job == roster_.job && found.version > roster_.version))
      roster_ = std::move(found);
  } catch (const Redis::Outage&) {
    if (!is_member_) throw;
    board_.reset();
  }
  try {
    require_name(roster_, own.worker, identity);
  } catch (const std::runtime_error& refusal) {
    throw UsageError(refusal.what());
  }
  plan.arguments = completed();
  plan.settings = make_settings(plan.arguments, own.secrets);
}

Arguments Enrolment::completed() const {
  const Arguments& arguments = plan_.arguments;
  if (roster_.version == 0) return arguments;
  if (roster_.suffix_list != public_suffix_edition()) {
    throw UsageError(
        "the cluster's job was made with another Public Suffix List, and workers would disagree on "
        "who owns a site: use the same version of libpsl on every worker");
  }
  const StoredArguments job = arguments_from_json(roster_.settings, "the cluster's settings");
  const StoredArguments given = arguments_to_store(arguments);
  const unsigned may_differ = machines_own | workers_own | (is_member_ ? members_own : 0);
  for (const auto& [name, argument] : arguments) {
    const std::string theirs = describe_value(job, name);
    if (!has_trait(name, may_differ) && describe_value(given, name) != theirs) {
      throw UsageError(fmt::format("{}: it conflicts with the cluster's job, where it is {}",
                                   argument.place, theirs));
    }
  }
  for (const std::string& name : roster_.secrets) {
    if (!secrets_in(plan_.settings.secrets).contains(name) && !arguments.contains(name) &&
        !(name == "URL" && arguments.contains("seeds"))) {
      throw UsageError(
          fmt::format("the job uses {}, which Redis does not hold: give it to this worker too",
                      name == "URL" ? "a seed with a password" : "--" + name));
    }
  }
  // A resume has all the folder's own settings, which may lack a limit that it has lifted.
  return is_member_ && arguments.contains("DIR") ? arguments : over_stored(arguments, job);
}

void Enrolment::complete_seeds(storage::CrawlDatabase& database) {
  const bool has_none = plan_.is_new && plan_.seeds.empty();
  for (int64_t id = 1; has_none && id <= roster_.seed_chunks; ++id) {
    const std::optional<storage::SeedChunk> chunk = board_->seed_chunk(roster_, id);
    if (!chunk)
      throw std::runtime_error(
          "Redis has lost the job's seeds: try again once a worker has put them back");
    database.add_seeds(chunk->lines, chunk->typed);
  }
  require_the_seeds(database);
}

void Enrolment::require_the_seeds(storage::CrawlReader& database) const {
  if (roster_.version > 0 && seeds_in(database).second != roster_.seed_digest) {
    throw UsageError("the seeds conflict with those of the cluster's job: give the same, or none");
  }
}

Roster Enrolment::enter(storage::CrawlDatabase& database) {
  const Settings& settings = plan_.settings;
  if (roster_.version == 0) found(database);
  const int64_t start = std::max(database.number_property(property::starts),
                                 board_ ? board_->last_start(settings.worker) : 0) +
                        1;
  database.transaction([&] {
    database.set_property(property::starts, start);
    if (!is_member_) database.set_property(property::awaits_cluster, "1");
  });
  const bool saw_the_end = roster_from(database.property(property::roster)).has_ended;
  if (roster_.has_ended && roster_.left_urls && saw_the_end) {
    roster_.has_ended = false;
    roster_.since = ++roster_.version;  // The courier takes it to Redis.
  }
  return roster_;
}

void Enrolment::found(storage::CrawlReader& database) {
  const Settings& settings = plan_.settings;
  StoredArguments shared = arguments_to_store(plan_.arguments);
  std::erase_if(shared,
                [](const auto& argument) { return has_trait(argument.first, machines_own); });
  const std::string identity = database.property(property::key);
  const auto [seed_chunks, seed_digest] = seeds_in(database);
  const Roster first{.suffix_list = std::string(public_suffix_edition()),
                     .job = identity,
                     .settings = to_json(shared),
                     .secrets = secrets_in(settings.secrets),
                     .seed_chunks = seed_chunks,
                     .seed_digest = seed_digest,
                     .max_depth = settings.max_depth ? int64_t{*settings.max_depth} : -1,
                     .version = 1,
                     .epoch = 1,
                     .members = {settings.worker},
                     .folders = {{settings.worker, identity}}};
  board_->put_seeds(first, database);
  board_->replace_roster(0, first);
  // Another worker may have been quicker.
  roster_ = board_->roster();
  require_the_seeds(database);
  if (arguments_to_store(completed()) != arguments_to_store(plan_.arguments)) {
    throw UsageError(
        "another worker has just started the job, with more settings: run this command again to "
        "take them");
  }
}

}  // namespace crawler::inline cluster
