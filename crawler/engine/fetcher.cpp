#include "crawler/engine/fetcher.h"

#include <fmt/core.h>

#include "crawler/engine/changes.h"
#include "crawler/engine/cookies.h"
#include "crawler/engine/figures.h"
#include "crawler/engine/robots_fetch.h"
#include "crawler/engine/secrets.h"
#include "crawler/engine/walls.h"
#include "storage/file.h"

namespace crawler {
namespace {

using namespace std::chrono_literals;
using frontier::Clock;

constexpr size_t most_answers_waiting = 4;
// The way to log out may be at the very end of a page.
constexpr uint64_t most_bytes_of_a_witness = 2 << 20;

ResolverOptions resolver_options(const Settings& settings) {
  return {.fixed = settings.resolve,
          .servers = settings.dns_servers,
          .timeout = std::chrono::ceil<std::chrono::milliseconds>(settings.timeout),
          // Behind a proxy there may be no DNS at all, and each request must not wait to find out.
          .failure_lifetime = settings.secrets.proxy.empty() ? 500ms : 1h};
}

uint64_t address_key(const Address& address, uint64_t key) {
  const std::span<const uint8_t> bytes = address.bytes();
  return dedup::fingerprint(storage::bytes_of(bytes.data(), bytes.size()), key).low;
}

Destination destination_of(const Visit& visit) {
  const storage::UrlKind kind = visit.lease.task.url.kind;
  if (visit.is_witness()) return Destination::document;
  if (visit.is_prerequisite() || kind == storage::UrlKind::sitemap ||
      kind == storage::UrlKind::guess)
    return Destination::other;
  return kind == storage::UrlKind::asset ? Destination::asset : Destination::document;
}

Response unsent(Failure failure, std::string error) {
  return {.failure = failure, .error = std::move(error), .date = storage::wall_now()};
}

}  // namespace

Fetcher::Fetcher(const Shared& shared, int fetcher, std::function<void(VisitPointer)> hand_over)
    : shared_(shared),
      fetcher_(fetcher),
      hand_over_(std::move(hand_over)),
      alarm_(loop_, [this] { turn(); }),
      resolver_(loop_, shared.names, resolver_options(shared.settings)),
      client_(loop_, shared.transport, resolver_,
              shared.budget.connections / shared.budget.threads + 1),
      finisher_(shared) {}

void Fetcher::run() {
  wake();
  loop_.run();
}

void Fetcher::wake() {
  if (turn_is_posted_.exchange(true)) return;
  loop_.post([this] {
    turn_is_posted_ = false;
    turn();
  });
}

void Fetcher::turn() {
  // The next requests go out first, so that their servers work while we read the pages.
  start_leases();
  if (answered_.empty()) return;
  finish_answered();
  start_leases();
}

void Fetcher::finish_answered() {
  for (VisitPointer& visit : std::exchange(answered_, {})) {
    if (visit->is_witness()) {
      finisher_.finish_witness(*visit);
    } else if (visit->is_prerequisite()) {
      finisher_.finish_robots(*visit);
    } else if (!finisher_.finish_if_small(*visit)) {
      hand_over_(visit);
    }
    visit.reset();
  }
}

void Fetcher::start_leases() {
  if (const auto due = shared_.frontier.lease(fetcher_, Clock::now(), leases_))
    alarm_.ring_by(*due);
  is_starting_leases_ = true;
  for (frontier::Lease& lease : leases_) start(std::move(lease));
  is_starting_leases_ = false;
  leases_.clear();
  client_.flush();
}

void Fetcher::start(frontier::Lease lease) {
  if (const VisitPointer answered = shared_.walls.take_waiting(lease.task.url.row)) {
    answered->lease = std::move(lease);
    answered_.push_back(answered);
    return wake();
  }
  const auto visit = std::make_shared<Visit>();
  visit->url = Url::parse(lease.task.url.url).value();
  visit->lease = std::move(lease);
  // Judged again, since a resume or the blocklist may have changed the rules since it was queued.
  const std::optional<Refusal> refusal =
      visit->is_prerequisite() ? std::nullopt
                               : shared_.scope.judge(visit->url, role_of(visit->lease.task.url));
  if (refusal) {
    skip(*visit, refusal->reason, refusal->describe());
    return wake();
  }
  resolver_.resolve(
      visit->url, [this, visit](const Resolution& resolution) { on_resolved(visit, resolution); });
}

// If it does not, the lease has gone back to the frontier.
bool Fetcher::robots_txt_allows(Visit& visit) {
  if (visit.is_prerequisite() || shared_.settings.ignore_robots) return true;
  visit.robots = shared_.robots.find(visit.url, storage::wall_now());
  if (!visit.robots) {
    storage::UrlRow prerequisite = robots_txt_for(visit);
    shared_.frontier.send_prerequisite(std::move(visit.lease), frontier::Prerequisite::robots,
                                       std::move(prerequisite), Clock::now());
    return false;
  }
  if (const auto rule = visit.robots->forbidding_rule(visit.url.target())) {
    skip(visit, storage::Counter::robots,
         Refusal{storage::Counter::robots, std::string(*rule)}.describe());
    return false;
  }
  return true;
}

void Fetcher::skip(Visit& visit, storage::Counter reason, std::string why) {
  if (role_of(visit.lease.task.url) == Role::seed) {
    shared_.console.warn(fmt::format("not fetching the seed {:.200}: {}", visit.url.href(), why));
  }
  storage::Counters counters;
  if (visit.lease.task.url.kind != storage::UrlKind::guess) ++counters[reason];
  storage::Page page{
      .result = {.outcome = storage::Outcome::skipped,
                 .reason = reason == storage::Counter::robots   ? storage::Reason::robots_forbids
                           : reason == storage::Counter::action ? storage::Reason::action
                                                                : storage::Reason::rule,
                 .error = std::move(why),
                 .fetched_at = storage::wall_now()}};
  shared_.frontier.finish(std::move(visit.lease), std::move(page), counters, Clock::now());
}

void Fetcher::on_resolved(const VisitPointer& visit, const Resolution& resolution) {
  // A proxy may know names that we do not.
  if (resolution.addresses.empty() && shared_.settings.secrets.proxy.empty()) {
    // A name that has worked is more likely to be mislaid for a moment than gone.
    const bool is_mislaid = resolution.no_such_name && visit->lease.host_was_reached;
    if (is_mislaid) shared_.names.put(visit->url.host(), resolution, 500ms);
    const Failure failure =
        resolution.no_such_name && !is_mislaid ? Failure::permanent : Failure::unreachable;
    return on_response(visit, unsent(failure, resolution.error));
  }
  for (const Address& address : resolution.addresses) {
    // All or none: a proxy would choose among them for itself.
    if (!shared_.scope.may_connect(visit->url, address)) {
      const std::string error = fmt::format(
          "refused: {0} is not a public address (--allow-net {0} allows it)", address.text());
      if (!visit->is_prerequisite())
        shared_.console.warn(fmt::format("{:.200}: {}", visit->url.href(), error));
      // Some resolvers answer with such an address while they are failing.
      if (visit->lease.host_was_reached) shared_.names.put(visit->url.host(), resolution, 500ms);
      Response refusal =
          unsent(visit->lease.host_was_reached ? Failure::unreachable : Failure::permanent, error);
      refusal.was_refused = true;
      return on_response(visit, std::move(refusal));
    }
  }
  if (!robots_txt_allows(*visit)) return wake();
  const std::vector<Address>& addresses = resolution.addresses;
  if (addresses.empty() ||
      shared_.frontier.claim_address(visit->lease, address_key(addresses[0], shared_.key))) {
    return send(visit, addresses);
  }
  shared_.frontier.put_back(std::move(visit->lease), Clock::now());
  wake();
}

void Fetcher::identify(Visit& visit, Request& request) {
  visit.has_secrets = add_secrets(request, shared_.settings.secrets, shared_.scope);
  visit.has_credentials = visit.has_secrets && shared_.scope.carries_credentials(visit.url);
  if (visit.has_credentials) visit.echoes.add_headers(visit.url, request.headers);
  lend_cookies(visit, request, shared_);
  if (!visit.has_credentials) return;
  visit.echoes.add_cookies(visit.url, request.cookies, visit.secret_cookie_names);
  visit.url_on_wire = visit.echoes.revealed(visit.url);
  if (visit.url_on_wire) request.url = &*visit.url_on_wire;
}

void Fetcher::send(const VisitPointer& visit, const std::vector<Address>& addresses) {
  const frontier::Lease& lease = visit->lease;
  const int slots_in_a_pool = 16 * shared_.budget.threads;
  const Destination destination = destination_of(*visit);
  Request request{.url = &visit->url,
                  .addresses = addresses,
                  .referrer = destination == Destination::other ? "" : lease.task.referrer,
                  .destination = destination,
                  .max_body = visit->is_witness()        ? most_bytes_of_a_witness
                              : visit->is_prerequisite() ? max_robots_size + 1
                                                         : shared_.settings.max_body,
                  .skips_files = (shared_.settings.skips_files || visit->is_witness()) &&
                                 destination != Destination::other,
                  .closes_connection = lease.ends_turn,
                  .pool = static_cast<uint16_t>(lease.task.url.host >> 1) +
                          static_cast<size_t>(lease.slot / slots_in_a_pool)};
  if (lease.task.prerequisite != frontier::Prerequisite::anonymous_witness)
    identify(*visit, request);
  if (shared_.has_earlier_pass && !visit->is_prerequisite()) {
    visit->earlier = shared_.store.read([&](storage::CrawlReader& database) {
      return database.earlier_result(lease.task.url.row);
    });
    // Under other rules, or nearer to a seed, even an unchanged page must be read for its links.
    if (visit->earlier && visit->earlier->rules == shared_.rules &&
        visit->earlier->depth <= lease.task.url.depth) {
      const std::vector<std::string> conditions = conditions_from(*visit->earlier);
      request.headers.insert(request.headers.end(), conditions.begin(), conditions.end());
      visit->is_conditional = !conditions.empty();
    }
  }

  request.on_send = [this, sent = visit.get()] {
    const auto crawl_delay = sent->robots ? sent->robots->crawl_delay() : std::nullopt;
    shared_.frontier.request_sent(sent->lease, crawl_delay.value_or(0ms), Clock::now());
  };
  request.on_done = [this, visit](Response&& response) { on_response(visit, std::move(response)); };
  client_.fetch(std::move(request));
  if (!is_starting_leases_) wake();  // to flush it
}

void Fetcher::on_response(const VisitPointer& visit, Response response) {
  wake();
  if (response.failure == Failure::stale_connection) {
    return shared_.frontier.put_back(std::move(visit->lease), Clock::now());
  }
  visit->response = std::move(response);
  const Response& answer = visit->response;
  visit->answered_at = Clock::now();
  const bool ask_again = has_missed_a_cookie(*visit, shared_);
  if (visit->lease.task.prerequisite != frontier::Prerequisite::anonymous_witness)
    keep_cookies(*visit, shared_);
  if (visit->has_credentials) {
    if (answer.cookies)
      visit->echoes.add_cookies(visit->url, *answer.cookies, visit->secret_cookie_names);
    visit->echoes.mask_heads(visit->response);
  }
  if (ask_again) return shared_.frontier.put_back(std::move(visit->lease), Clock::now());

  const frontier::Feedback feedback = feedback_of(answer);
  const bool has_failed = feedback.kind != frontier::Feedback::answered;
  if (feedback.retry_after > frontier::longest_wait) {
    shared_.console.warn(fmt::format("{} sent a Retry-After of {}; the crawl will not wait for it",
                                     visit->url.authority(), format_time(answer.retry_after)));
  }
  // A prerequisite keeps its host's slot until the rules that it brings are known.
  if (visit->is_prerequisite() ||
      shared_.frontier.end_request(visit->lease, feedback,
                                   has_failed ? failed_try_of(answer) : storage::FailedTry(),
                                   Clock::now())) {
    answered_.push_back(visit);
    // In a long burst of answers, the first bodies would leave the cache before they were read.
    if (answered_.size() >= most_answers_waiting) finish_answered();
  }
}

}  // namespace crawler
