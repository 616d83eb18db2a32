#include "crawler/fetch/gateway.h"

#include <fmt/core.h>
#include <ranges>
#include "crawler/fetch/secrets.h"
#include "dedup/fingerprint.h"
#include "storage/file.h"

namespace crawler::inline fetch {

namespace {

using namespace std::chrono_literals;
using frontier::Clock;

constexpr auto between_looks_at_the_slow = 100ms;
// The way to log out may be at the very end of a page.
constexpr uint64_t most_bytes_of_a_witness = 2 << 20;

ResolverOptions resolver_options(const Settings& settings, const Budget& budget) {
  // With the default --connections that makes about 125 questions, where dnsmasq takes 150.
  const int look_ups = std::max(budget.connections / 16 / budget.threads, 4);
  return {.fixed = settings.resolve,
          .servers = settings.dns_servers,
          .timeout = std::chrono::ceil<std::chrono::milliseconds>(settings.timeout),
          // Behind a proxy there may be no DNS at all, and each request must not wait to find out.
          .failure_lifetime = settings.secrets.proxy.empty() ? 500ms : 1h,
          .most_at_once = static_cast<size_t>(look_ups)};
}

TransportOptions transport_options(const Settings& settings, const Budget& budget,
                                   const CurrentRules& rules) {
  return {
      .user_agent = settings.full_user_agent(),
      .proxy = settings.secrets.proxy,
      .cacert = settings.cacert,
      .timeout = std::chrono::ceil<std::chrono::milliseconds>(settings.timeout),
      .bytes_per_second = settings.limit_rate,
      .session_bytes = budget.tls_sessions,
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
      memory(budget),
      network(resolver_options(settings, budget), !settings.secrets.proxy.empty(), frontier,
              console),
      transport(transport_options(settings, budget, rules), spools),
      names(budget.names),
      robots(store, budget.robots),
      cookies{{&store, budget.cookies * 3 / 4}, {nullptr, budget.cookies / 4}} {}

Gateway::Gateway(EventLoop& loop, Uplink& uplink, const Budget& budget,
                 std::function<void(const FetchPointer&)> done, std::function<void()> on_room)
    : loop_(loop),
      uplink_(uplink),
      slots_in_a_pool_(16 * budget.threads),
      done_(std::move(done)),
      resolver_(loop, uplink.names, resolver_options(uplink.settings, budget), std::move(on_room)),
      client_(loop, uplink.transport, resolver_, uplink.memory,
              budget.kept_connections / budget.threads, [this] { shed_if_told(); }),
      patience_alarm_(loop, [this] { cut_the_slow(); }) {}

frontier::Capacity Gateway::capacity() const {
  frontier::Capacity capacity = uplink_.memory.capacity();
  capacity.can_look_up = resolver_.has_room();
  return capacity;
}

void Gateway::give_back(Number number, Passage passage) {
  const FetchPointer fetch = std::move(open_.extract(number).mapped().fetch);
  uplink_.memory.count_requests(-1);
  fetch->passage = passage;
  done_(fetch);
}

void Gateway::send(const FetchPointer& fetch) {
  const Number number = ++last_number_;
  open_.emplace_hint(open_.end(), number, Open{fetch});
  uplink_.memory.count_requests(1);
  // The rules may have changed since the URL was queued.
  if (!fetch->is_prerequisite())
    fetch->refusal = uplink_.rules->judge(fetch->url, role_of(fetch->lease.task.url));
  if (fetch->refusal) return give_back(number, Passage::refused);
  patience_alarm_.ring_by(fetch->lease.granted + fetch->lease.patience);
  is_sending_ = true;
  resolver_.resolve(fetch->url,
                    [this, number](const Resolution& found) { on_resolved(number, found); });
  is_sending_ = false;
}

void Gateway::flush() {
  shed_if_told();
  client_.flush();
}

void Gateway::on_resolved(Number number, const Resolution& resolution) {
  const auto open = open_.find(number);
  if (open == open_.end()) return;  // It was cut.
  Fetch& fetch = *open->second.fetch;
  const std::vector<Address>& addresses = resolution.addresses;
  if (resolution.is_news && uplink_.settings.secrets.proxy.empty())
    uplink_.network.note_look_up(fetch.url.host(), !addresses.empty() || resolution.no_such_name);
  if (std::optional<Response> failure = guard(fetch, resolution))
    return on_response(number, std::move(*failure));
  if (!addresses.empty() && !uplink_.frontier.claim_address(fetch.lease, address_key(addresses[0])))
    return give_back(number, Passage::not_now);
  if (const std::optional<Passage> passage = ask_robots_txt(fetch))
    return give_back(number, *passage);

  Request request = request_for(fetch);
  request.addresses = addresses;
  request.on_send = [this, &fetch] {
    uplink_.frontier.request_sent(fetch.lease, fetch.robots.crawl_delay, Clock::now());
  };
  request.on_done = [this, number, &fetch](Response&& response) {
    if (!response.head.empty()) {
      uplink_.network.note_answer(fetch.url.host(), response.peer);
    } else if (response.failure != Failure::stale_connection &&
               response.failure != Failure::untrusted) {
      uplink_.network.note_failure();
    }
    on_response(number, std::move(response));
  };
  open->second.sent_as = request.url;
  client_.fetch(std::move(request));
  if (!is_sending_) loop_.post([this] { flush(); });  // The caller's flush has passed.
}

std::optional<Passage> Gateway::ask_robots_txt(Fetch& fetch) {
  if (fetch.is_prerequisite() || uplink_.rules->settings().ignore_robots) return std::nullopt;
  const std::shared_ptr<const Robots> robots = uplink_.robots.find(fetch.url, storage::wall_now());
  if (!robots) return Passage::needs_robots_txt;
  if (std::optional<std::string> rule = robots->forbidding_rule(fetch.url.target())) {
    fetch.refusal = {storage::Counter::robots, std::move(*rule)};
    return Passage::refused;
  }
  fetch.robots = {.crawl_delay = robots->crawl_delay().value_or(0ms),
                  .content_signal = std::string(robots->content_signal()),
                  .names_sitemaps = !robots->sitemaps().empty(),
                  .forbids_home_page = robots->forbidding_rule("/").has_value()};
  return std::nullopt;
}

void Gateway::cut(Number number, HttpClient::Spare spare) {
  const auto& [fetch, sent_as] = open_.at(number);
  if (sent_as != nullptr && !client_.drop(sent_as, spare)) return;
  fetch->lease.was_too_slow = spare == HttpClient::Spare::downloads;
  give_back(number, Passage::not_now);
}

void Gateway::cut_the_slow() {
  const frontier::Time now = Clock::now();
  for (auto next = open_.begin(); next != open_.end();) {
    const auto& [number, open] = *next++;
    frontier::Lease& lease = open.fetch->lease;
    if (!lease.holds_slow_place && now > lease.granted + lease.patience &&
        uplink_.frontier.must_give_way(lease, now))
      cut(number, HttpClient::Spare::downloads);
  }
  if (!open_.empty()) patience_alarm_.ring_by(now + between_looks_at_the_slow);
}

void Gateway::shed_if_told() {
  const int sheddings = uplink_.memory.sheddings();
  if (std::exchange(sheddings_, sheddings) == sheddings) return;
  // The oldest have cost the most, and one of them always goes on.
  const auto youngest = open_ | std::views::keys | std::views::drop((open_.size() + 1) / 2) |
                        std::ranges::to<std::vector>();
  for (const Number number : youngest) cut(number, HttpClient::Spare::nothing);
  client_.close_idle_connections();
  MemoryWatch::give_back_free_memory();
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
                  .closes_connection = lease.closes_connection,
                  .avoids_http2 = lease.is_one_of_many,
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

void Gateway::on_response(Number number, Response response) {
  if (response.failure == Failure::stale_connection) return give_back(number, Passage::not_now);
  const FetchPointer& fetch = open_.at(number).fetch;
  fetch->response = std::move(response);
  fetch->answered_at = Clock::now();
  const bool ask_again = has_missed_a_cookie(*fetch, uplink_.cookies);
  if (fetch->purpose != Purpose::anonymous_witness) keep_cookies(*fetch, uplink_.cookies);
  if (fetch->has_credentials) {
    if (const auto& cookies = fetch->response.cookies)
      fetch->echoes.add_cookies(fetch->url, *cookies, fetch->secret_cookie_names);
    fetch->echoes.mask_heads(fetch->response);
  }
  give_back(number, ask_again ? Passage::not_now : Passage::answered);
}

}  // namespace crawler::inline fetch
