#include "crawler/job/options.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "crawler/job/budget.h"
#include "crawler/job/cookie_file.h"
#include "crawler/job/redis_address.h"
#include "crawler/job/usage_error.h"
#include "crawler/job/values.h"
#include "crawler/web/ascii.h"
#include "crawler/web/printable.h"

namespace crawler::inline job {
namespace {

using Values = const std::vector<std::string>&;
using frontier::no_limit;

bool is_none(Values values) {
  return equals_ignoring_case(values[0], "none");
}

int64_t count_limit(Values values) {
  return is_none(values) ? no_limit : parse_count(values[0], 1, no_limit);
}

int small_count(Values values, int least, int most) {
  return static_cast<int>(parse_count(values[0], least, most));
}

uint64_t size(Values values) {
  return static_cast<uint64_t>(parse_size(values[0]));
}

std::chrono::microseconds positive_time(Values values) {
  const std::chrono::microseconds time = parse_time(values[0]);
  if (time < std::chrono::milliseconds(1)) throw std::invalid_argument("it must be above zero");
  return time;
}

std::filesystem::path existing_file(Values values) {
  if (!std::filesystem::exists(values[0])) throw std::invalid_argument(values[0] + " is missing");
  return values[0];
}

template <class Parse>
auto each(Values values, Parse parse) {
  std::vector<decltype(parse(""))> parsed;
  parsed.reserve(values.size());
  for (const std::string& value : values) parsed.push_back(parse(value));
  return parsed;
}

Network parse_network(const std::string& text) {
  const auto network = Network::parse(text);
  if (!network) throw std::invalid_argument('"' + text + "\" is not a network, such as 10.0.0.0/8");
  return *network;
}

// A name or an address, with or without a port; or a URL, whose host is meant.
std::string parse_host(const std::string& text) {
  const auto url = Url::parse(!text.contains("://") ? "https://" + text : text);
  if (!url || url->host().find('*') != std::string_view::npos) {
    throw std::invalid_argument('"' + without_password(text) + "\" is not a host's name");
  }
  // The URL leaves out the usual port, and a host without one stands for all its ports.
  return std::string(url->authority()) + (text.ends_with(":443") ? ":443" : "");
}

std::string parse_proxy(const std::string& text) {
  std::string_view rest = text;
  if (const size_t end = rest.find("://"); end != std::string_view::npos) {
    parse_choice(rest.substr(0, end), {"http", "https", "socks4", "socks4a", "socks5", "socks5h"});
    rest.remove_prefix(end + 3);
  }
  if (!Url::parse("http://" + std::string(rest))) {
    throw std::invalid_argument("it is not a proxy's URL, such as http://proxy.example:3128");
  }
  return text;
}

constexpr int most_connections = 1'000'000;

// clang-format off
const auto options = std::to_array<Option>({
  {{"scope", "prefix|host|domain|any", "What to crawl, judged against all the seeds", Form::value, "host"},
   [](Settings& s, Values v) { s.scope = static_cast<ScopeKind>(parse_choice(v[0], {"prefix", "host", "domain", "any"})); }, 0, Bearing::rules},
  {{"include", "RE", "Follow only links that match one of these", Form::list},
   [](Settings& s, Values v) { s.include = Patterns(v); }, 0, Bearing::rules},
  {{"exclude", "RE", "Fetch no URL that matches one of these", Form::list},
   [](Settings& s, Values v) { s.exclude = Patterns(v); }, 0, Bearing::rules},
  {{"blocklist", "FILE", "Domains never to fetch from; read again when it changes"},
   [](Settings& s, Values v) { s.blocklist = existing_file(v); }, is_path | workers_own, Bearing::rules},
  {{"column", "NAME", "The column of a seed list or blocklist that holds the URLs or domains"},
   [](Settings& s, Values v) { s.column = v[0]; }, 0, Bearing::rules},
  {{"assets", "", "Also fetch the images, styles, scripts and fonts of pages, from any host", Form::flag},
   [](Settings& s, Values v) { s.fetches_assets = parse_switch(v[0]); }, on_in_check, Bearing::reading},
  {{"outside-links", "", "Also fetch each link that leaves the scope, without crawling on from it", Form::flag},
   [](Settings& s, Values v) { s.fetches_outside_links = parse_switch(v[0]); }, on_in_check, Bearing::rules},
  {{"references", "", "Also follow cite attributes and link elements such as rel=canonical", Form::flag},
   [](Settings& s, Values v) { s.follows_references = parse_switch(v[0]); }, on_in_check, Bearing::reading},
  {{"strip-param", "NAME", "Remove a query parameter: a name, a prefix*, @tracking or @session", Form::list},
   [](Settings& s, Values v) { s.strip_params = ParamStripper(v); }, 0, Bearing::reading},
  {{"ignore-robots", "", "Disregard robots.txt and nofollow, for sites of your own", Form::flag},
   [](Settings& s, Values v) { s.ignore_robots = parse_switch(v[0]); }, 0, Bearing::rules},
  {{"ignore-nofollow", "", "Disregard nofollow alone", Form::flag},
   [](Settings& s, Values v) { s.ignore_nofollow = parse_switch(v[0]); }, on_in_check, Bearing::rules},

  {{"max-pages", "N", "Stop when the job holds this many pages", Form::value, "none"},
   [](Settings& s, Values v) { s.max_pages = count_limit(v); }, members_own},
  {{"max-pages-per-host", "N", "Fetch at most this many pages of each host", Form::value, "none"},
   [](Settings& s, Values v) { s.max_pages_per_host = count_limit(v); }, 0, Bearing::guesses},
  {{"max-pages-per-site", "N", "The same for each registrable domain, with all its subdomains", Form::value, "none"},
   [](Settings& s, Values v) { s.max_pages_per_site = count_limit(v); }, 0, Bearing::guesses},
  {{"max-depth", "N", "Go at most this many links from a seed, which has depth 0", Form::value, "none"},
   [](Settings& s, Values v) { if (!is_none(v)) s.max_depth = small_count(v, 0, INT32_MAX); }, 0, Bearing::guesses},
  {{"max-duration", "TIME", "Stop each run after this long", Form::value, "none"},
   [](Settings& s, Values v) { if (!is_none(v)) s.max_duration = positive_time(v); }, members_own},
  {{"max-bytes", "SIZE", "Start no request once the job has downloaded this much", Form::value, "none"},
   [](Settings& s, Values v) { s.max_bytes = is_none(v) ? no_limit : parse_size(v[0]); }, members_own},
  {{"limit-rate", "SIZE", "Download at most this much a second, in all", Form::value, "none"},
   [](Settings& s, Values v) { s.limit_rate = is_none(v) ? 0 : size(v); }, members_own},
  {{"max-body", "SIZE", "Cut a longer body, and mark its page", Form::value, "1GiB"},
   [](Settings& s, Values v) { s.max_body = is_none(v) ? no_limit : size(v); }},
  {{"skip-files", "", "Download only the first 256 KiB of what is not a page, a style sheet or XML", Form::flag},
   [](Settings& s, Values v) { s.skips_files = parse_switch(v[0]); }, on_in_check},

  {{"delay", "TIME", "Least gap between the starts of two requests to a host", Form::value, "1s"},
   [](Settings& s, Values v) { s.delay = parse_time(v[0]); }},
  {{"per-host", "N", "Requests open to a host at once", Form::value, "1"},
   [](Settings& s, Values v) { s.per_host = small_count(v, 1, most_connections); }},
  {{"connections", "N", "Requests open in all [1000, within --memory and the open-file limit]"},
   [](Settings& s, Values v) { s.connections = small_count(v, 1, most_connections); }, machines_own},
  {{"threads", "N", "Fetcher threads [the cores available]"},
   [](Settings& s, Values v) { s.threads = small_count(v, 1, 1024); }, machines_own},
  {{"memory", "SIZE", "Budget for the whole process", Form::value, "512M"},
   [](Settings& s, Values v) { s.memory = size(v); }, machines_own},
  {{"timeout", "TIME", "Longest wait to connect, or without real progress", Form::value, "30s"},
   [](Settings& s, Values v) { s.timeout = positive_time(v); }},
  {{"retries", "N", "Further tries of a failed request, with back-off", Form::value, "3"},
   [](Settings& s, Values v) { s.retries = small_count(v, 0, 1000); }},

  {{"dedup", "exact|approximate", "Know seen URLs exactly, or by a Bloom filter alone, which misses pages", Form::value, "exact"},
   [](Settings& s, Values v) { s.dedup_is_approximate = parse_choice(v[0], {"exact", "approximate"}) == 1; }, default_in_check, Bearing::none,
   [](const Settings& s) -> std::string { return s.dedup_is_approximate ? "approximate" : "exact"; }},
  {{"error-rate", "P", "With --dedup approximate, the share of new URLs that may be missed", Form::value, "1e-6"},
   [](Settings& s, Values v) { s.error_rate = parse_error_rate(v[0]); }, default_in_check, Bearing::none,
   [](const Settings& s) { return fmt::format("{}", s.error_rate); }},

  {{"store", "warc|none", "Keep the bodies in WARC files, or the results alone", Form::value, "warc"},
   [](Settings& s, Values v) { s.stores_warc = parse_choice(v[0], {"none", "warc"}) == 1; }, default_in_check, Bearing::none,
   [](const Settings& s) -> std::string { return s.stores_warc ? "warc" : "none"; }},
  {{"warc-size", "SIZE", "Start a new WARC file at this size", Form::value, "1000000000"},
   [](Settings& s, Values v) { s.warc_size = size(v); }, workers_own | default_in_check},

  {{"user-agent", "TEXT", "The User-Agent header", Form::value, "bloomcrawl/" BLOOMCRAWL_VERSION},
   [](Settings& s, Values v) { s.user_agent = parse_header_text(v[0]); }, follows_release},
  {{"contact", "URL", "Where site owners can reach you; added to the User-Agent"},
   [](Settings& s, Values v) { s.contact = parse_header_text(v[0]); }},
  {{"header", "'NAME: VALUE'", "A header for the seeds' own hosts", Form::list},
   [](Settings& s, Values v) { s.secrets.headers = each(v, parse_header); }, is_secret},
  {{"cookies", "FILE", "Cookies for the seeds' own hosts, as cookies.txt or JSON"},
   [](Settings& s, Values v) { s.secrets.cookies = read_cookie_file(v[0]); }, is_path | is_secret},
  {{"allow-action", "RE", "Follow these links with your credentials, though they look as if they changed something", Form::list},
   [](Settings& s, Values v) { s.allowed_actions = Patterns(v); }, 0, Bearing::rules},
  {{"ignore-lost-session", "", "Go on though a site no longer accepts your credentials", Form::flag},
   [](Settings& s, Values v) { s.ignore_lost_session = parse_switch(v[0]); }},
  {{"proxy", "URL", "An HTTP or SOCKS proxy, or none"},
   [](Settings& s, Values v) { s.secrets.proxy = is_none(v) ? "" : parse_proxy(v[0]); }, is_secret},
  {{"cacert", "FILE", "Certificates to trust, in place of the system's"},
   [](Settings& s, Values v) { s.cacert = existing_file(v); }, is_path | workers_own},
  {{"insecure", "HOST", "Accept any certificate from this host, and mark its pages", Form::list},
   [](Settings& s, Values v) { s.insecure_hosts = each(v, parse_host); }},
  {{"resolve", "HOST:PORT:ADDRESS", "Use this address for a host; * is any host or port", Form::list},
   [](Settings& s, Values v) { s.resolve = each(v, parse_resolve); }, workers_own},
  {{"dns-server", "ADDRESS[:PORT]", "Ask these name servers, in place of the system's", Form::list},
   [](Settings& s, Values v) { s.dns_servers = fmt::format("{}", fmt::join(each(v, parse_dns_server), ",")); }, workers_own},
  {{"allow-net", "CIDR", "Addresses that are not public, and may be fetched all the same", Form::list},
   [](Settings& s, Values v) { s.allowed_networks = each(v, parse_network); }, workers_own | retries_failures},

  {{"metrics", "PORT", "Serve Prometheus metrics at http://127.0.0.1:PORT/metrics", Form::value, "none"},
   [](Settings& s, Values v) { if (!is_none(v)) s.metrics_port = small_count(v, 0, 65535); }, machines_own},
  {{"cluster", "redis://HOST:PORT", "Share the crawl with other workers, through this Redis"},
   [](Settings& s, Values v) { RedisAddress::parse(s.secrets.cluster = v[0]); }, is_secret | default_in_check},
  {{"job", "NAME", "With --cluster, the crawl's name"},
   [](Settings& s, Values v) { s.job = parse_name(v[0]); }, default_in_check, Bearing::none,
   [](const Settings& s) { return s.job; }},
  {{"worker", "NAME", "With --cluster, this worker's name"},
   [](Settings& s, Values v) { s.worker = parse_name(v[0]); }, machines_own | default_in_check, Bearing::none,
   [](const Settings& s) { return s.worker; }},
});
// clang-format on

// An empty value unsets an option, or empties a list.
std::vector<std::string> without_blanks(std::vector<std::string> values) {
  std::erase(values, "");
  return values;
}

void apply_to_host(std::string_view name, Values values, Settings& settings) {
  name.remove_prefix(host_option_prefix.size());
  const std::string_view host = name.substr(0, name.rfind('/'));
  const auto url = Url::parse("http://" + std::string(host));
  if (!url || url->target() != "/") {
    throw std::invalid_argument(fmt::format("\"{}\" is not a host's name", host));
  }
  HostSettings& own = settings.hosts[std::string(url->authority())];
  if (name.ends_with("/delay")) {
    own.delay = parse_time(values.at(0));
  } else {
    own.per_host = small_count(values, 1, most_connections);
  }
}

void apply(std::string_view name, const Given& given, Settings& settings) {
  try {
    if (name.starts_with(host_option_prefix)) return apply_to_host(name, given.values, settings);
    const Option* option = find_option(name);
    if (option == nullptr) return;
    const std::vector<std::string> values = without_blanks(given.values);
    if (values.empty() && !option->parameter.default_value.empty()) {
      throw std::invalid_argument("it needs a value");
    }
    if (!values.empty() || option->parameter.form == Form::list) option->apply(settings, values);
  } catch (const std::invalid_argument& error) {
    throw UsageError(fmt::format("{}: {}", given.place, error.what()));
  }
}

}  // namespace

std::span<const Option> job_options() {
  return options;
}

const Option* find_option(std::string_view name) {
  const auto* const found = std::ranges::find_if(
      options, [&](const Option& option) { return option.parameter.name == name; });
  return found == options.end() ? nullptr : found;
}

bool has_trait(std::string_view name, unsigned any_of) {
  const Option* option = find_option(name);
  return option != nullptr && option->has(any_of);
}

Settings make_settings(const Arguments& arguments, SecretSettings secrets) {
  Settings settings;
  settings.secrets = std::move(secrets);
  for (const Option& option : options) {
    const std::string_view value = option.parameter.default_value;
    if (!value.empty()) option.apply(settings, {std::string(value)});
  }
  for (const auto& [name, given] : arguments) apply(name, given, settings);

  if (const auto rate = arguments.find("error-rate");
      rate != arguments.end() && !rate->second.is_stored && !settings.dedup_is_approximate) {
    throw UsageError(rate->second.place +
                     ": it needs --dedup approximate, since by default no URL is missed");
  }
  if (const uint64_t least = least_memory(settings.threads.value_or(1)); settings.memory < least) {
    const auto given = arguments.find("memory");
    throw UsageError(fmt::format(
        "{}: the budget is too small to work{}; the least that would do is --memory {}M",
        given == arguments.end() ? "--memory" : given->second.place,
        settings.threads ? fmt::format(" with {} threads", *settings.threads) : "", least >> 20));
  }
  return settings;
}

std::string describe_value(const StoredArguments& arguments, const std::string& name) {
  const auto found = arguments.find(name);
  if (found != arguments.end()) return fmt::format("{}", fmt::join(found->second, " "));
  const Option* option = find_option(name);
  const std::string_view usual = option != nullptr ? option->parameter.default_value : "";
  return std::string(usual.empty() ? "not set" : usual);
}

StoredArguments arguments_to_store(const Arguments& arguments) {
  StoredArguments stored;
  for (const auto& [name, given] : arguments) {
    std::vector<std::string> values = without_blanks(given.values);
    const Option* option = find_option(name);
    if (option == nullptr ? !name.starts_with(host_option_prefix) : option->has(is_secret))
      continue;
    if (values.empty()) continue;
    if (has_trait(name, is_path)) values[0] = std::filesystem::absolute(values[0]);
    stored[name] = std::move(values);
  }
  for (const Option& option : options) {
    const Parameter& parameter = option.parameter;
    if (!parameter.default_value.empty() && !option.has(follows_release))
      stored.insert({std::string(parameter.name), {std::string(parameter.default_value)}});
  }
  return stored;
}

}  // namespace crawler::inline job
