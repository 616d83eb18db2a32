#include "crawler/fetch/gateway.h"

#include <fmt/core.h>
#include "crawler/fetch/secrets.h"
#include "dedup/fingerprint.h"
#include "storage/file.h"

namespace crawler::inline fetch {

namespace {

using namespace std::chrono_literals;
using frontier::Clock;

// The way to log out may be at the very end of a page.
constexpr uint64_t most_bytes_of_a_witness = 2 << 20;

ResolverOptions resolver_options(const Settings& settings) {
  return {.fixed = settings.resolve,
          .servers = settings.dns_servers,
          .timeout = std::chrono::ceil<std::chrono::milliseconds>(settings.timeout),
          // Behind a proxy there may be no DNS at all, and each request must not wait to find out.
          .failure_lifetime = settings.secrets.proxy.empty() ? 500ms : 1h};
}

TransportOptions transport_options(const Settings& settings, const CurrentRules& rules) {
  return {
      .user_agent = settings.full_user_agent(),
      .proxy = settings.secrets.proxy,
      .cacert = settings.cacert,
      .timeout = std::chrono::ceil<std::chrono::milliseconds>(settings.timeout),
      .bytes_per_second = settings.limit_rate,
      .insecure_hosts = settings.insecure_hosts,
      .is_blocked = [&rules](const Url& url) { return rules->is_blocked(url); },
      .may_connect = [&rules](const Url& url,
                              const Address& address) { return rules->may_connect(url, address); }};
}

uint64_t address_key(const Address& address) {
  const std::span<const uint8_t> bytes = address.bytes();
  return dedup::fingerprint(storage::bytes_of(bytes.data(), bytes.size()), 0).low;
}

Destination destination_for(Purpose purpose) {
  if (purpose == Purpose::robots_txt || purpose == Purpose::sitemap) return Destination::other;
  return purpose == Purpose::asset ? Destination::asset : Destination::document;
}

}  // namespace

Uplink::Uplink(const Settings& job_settings, const Budget& budget,
               const CurrentRules& current_rules, frontier::Frontier& job_frontier,
               storage::SiteStore& store, storage::SpoolSpace& spools, Console& messages)
    : settings(job_settings),
      rules(current_rules),
      frontier(job_frontier),
      console(messages),
      transport(transport_options(settings, rules), spools),
      names(budget.names),
      robots(store, budget.robots),
      cookies{{&store, budget.cookies * 3 / 4}, {nullptr, budget.cookies / 4}} {}

Gateway::Gateway(EventLoop& loop, Uplink& uplink, const Budget& budget,
                 std::function<void(const FetchPointer&)> done)
    : loop_(loop),
      uplink_(uplink),
      slots_in_a_pool_(16 * budget.threads),
      done_(std::move(done)),
      resolver_(loop, uplink.names, resolver_options(uplink.settings)),
      client_(loop, uplink.transport, resolver_, budget.connections / budget.threads + 1) {}

void Gateway::give_back(const FetchPointer& fetch, Passage passage) {
  fetch->passage = passage;
  done_(fetch);
}

void Gateway::send(const FetchPointer& fetch) {
  // The rules may have changed since the URL was queued.
  if (!fetch->is_prerequisite())
    fetch->refusal = uplink_.rules->judge(fetch->url, role_of(fetch->lease.task.url));
  if (fetch->refusal) return give_back(fetch, Passage::refused);
  is_sending_ = true;
  resolver_.resolve(fetch->url,
                    [this, fetch](const Resolution& found) { on_resolved(fetch, found); });
  is_sending_ = false;
}

void Gateway::on_resolved(const FetchPointer& fetch, const Resolution& resolution) {
  if (std::optional<Response> failure = guard(*fetch, resolution))
    return on_response(fetch, std::move(*failure));
  if (!fetch->is_prerequisite() && !uplink_.rules->settings().ignore_robots) {
    fetch->robots = uplink_.robots.find(fetch->url, storage::wall_now());
    if (!fetch->robots) return give_back(fetch, Passage::needs_robots_txt);
    if (const auto rule = fetch->robots->forbidding_rule(fetch->url.target())) {
      fetch->refusal = {storage::Counter::robots, std::string(*rule)};
      return give_back(fetch, Passage::refused);
    }
  }
  const std::vector<Address>& addresses = resolution.addresses;
  if (!addresses.empty() &&
      !uplink_.frontier.claim_address(fetch->lease, address_key(addresses[0])))
    return give_back(fetch, Passage::not_now);

  Request request = request_for(*fetch);
  request.addresses = addresses;
  request.on_send = [this, sent = fetch.get()] {
    const auto crawl_delay = sent->robots ? sent->robots->crawl_delay() : std::nullopt;
    uplink_.frontier.request_sent(sent->lease, crawl_delay.value_or(0ms), Clock::now());
  };
  request.on_done = [this, fetch](Response&& response) { on_response(fetch, std::move(response)); };
  client_.fetch(std::move(request));
  if (!is_sending_) loop_.post([this] { flush(); });  // The caller's flush has passed.
}

std::optional<Response> Gateway::guard(const Fetch& fetch, const Resolution& resolution) {
  // A name that has worked is more likely to be mislaid for a moment than gone, and some resolvers
  // answer with a private address while they are failing.
  const auto fail = [&](bool is_definite, std::string error) {
    const bool is_doubted = is_definite && fetch.lease.host_was_reached;
    if (is_doubted) uplink_.names.put(fetch.url.host(), resolution, 500ms);
    return Response{
        .failure = is_definite && !is_doubted ? Failure::permanent : Failure::unreachable,
        .error = std::move(error),
        .was_refused = !resolution.addresses.empty(),
        .date = storage::wall_now()};
  };
  // A proxy may know names that we do not.
  if (resolution.addresses.empty() && uplink_.settings.secrets.proxy.empty())
    return fail(resolution.no_such_name, resolution.error);
  // All or none: a proxy would choose among them for itself.
  for (const Address& address : resolution.addresses) {
    if (uplink_.rules->may_connect(fetch.url, address)) continue;
    const std::string error = fmt::format(
        "refused: {0} is not a public address (--allow-net {0} allows it)", address.text());
    if (!fetch.is_prerequisite())
      uplink_.console.warn(fmt::format("{:.200}: {}", fetch.url.href(), error));
    return fail(true, error);
  }
  return std::nullopt;
}

Request Gateway::request_for(Fetch& fetch) {
  const frontier::Lease& lease = fetch.lease;
  const Destination destination = destination_for(fetch.purpose);
  const bool is_witness = fetch.purpose >= Purpose::witness;
  Request request{.url = &fetch.url,
                  .referrer = destination == Destination::other ? "" : lease.task.referrer,
                  .destination = destination,
                  .max_body = is_witness                ? most_bytes_of_a_witness
                              : fetch.is_prerequisite() ? max_robots_size + 1
                                                        : uplink_.settings.max_body,
                  .skips_files = (uplink_.settings.skips_files || is_witness) &&
                                 destination != Destination::other,
                  .closes_connection = lease.ends_turn,
                  .pool = static_cast<uint16_t>(lease.task.url.host >> 1) +
                          static_cast<size_t>(lease.slot / slots_in_a_pool_)};
  if (fetch.purpose == Purpose::anonymous_witness) return request;

  const std::shared_ptr<const Rules> rules = uplink_.rules.get();
  fetch.has_secrets = add_secrets(request, *rules);
  fetch.has_credentials = fetch.has_secrets && rules->carries_credentials(fetch.url);
  if (fetch.has_credentials) fetch.echoes.add_headers(fetch.url, request.headers);
  lend_cookies(fetch, request, uplink_.cookies);
  if (fetch.has_credentials) {
    fetch.echoes.add_cookies(fetch.url, request.cookies, fetch.secret_cookie_names);
    fetch.url_on_wire = fetch.echoes.revealed(fetch.url);
    if (fetch.url_on_wire) request.url = &*fetch.url_on_wire;
  }
  request.headers.append_range(fetch.conditions);
  return request;
}

void Gateway::on_response(const FetchPointer& fetch, Response response) {
  if (response.failure == Failure::stale_connection) return give_back(fetch, Passage::not_now);
  fetch->response = std::move(response);
  fetch->answered_at = Clock::now();
  const bool ask_again = has_missed_a_cookie(*fetch, uplink_.cookies);
  if (fetch->purpose != Purpose::anonymous_witness) keep_cookies(*fetch, uplink_.cookies);
  if (fetch->has_credentials) {
    if (const auto& cookies = fetch->response.cookies)
      fetch->echoes.add_cookies(fetch->url, *cookies, fetch->secret_cookie_names);
    fetch->echoes.mask_heads(fetch->response);
  }
  give_back(fetch, ask_again ? Passage::not_now : Passage::answered);
}

}  // namespace crawler::inline fetch
