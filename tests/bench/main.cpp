#include <fmt/core.h>
#include <sys/resource.h>
#include <unistd.h>

#include <stdexcept>
#include <system_error>

#include "tests/bench/cases.h"
#include "tests/support/files.h"
#include "tests/support/network.h"

namespace bench {
namespace {

struct Case {
  std::string_view group;
  std::string_view name;
  void (*measure)(Table&);
  std::string_view about;
};

constexpr auto cases = std::to_array<Case>({
    {"speed", "sites", real_sites, "Debian's manuals from nginx, beside wget2 and wget"},
    {"speed", "host", one_host, "100,000 pages of one host, beside wget2, and by threads"},
    {"speed", "hosts", many_hosts, "2,000 hosts with 50 ms of latency, beside wget2"},
    {"speed", "tls", many_hosts_over_tls, "the same over HTTPS, with names"},
    {"speed", "delay", set_delay, "one host at a set delay"},
    {"speed", "parts", parts, "the scanner beside Gumbo, and resolving beside libcurl"},
    {"speed", "text", text_extraction, "extract beside Readability"},
    {"speed", "check", link_checks, "check beside linkchecker"},
    {"speed", "readers", readers, "export, report, verify, status, why and resume, at two sizes"},
    {"speed", "archive", archive, "CDXJ beside warcio, and a recrawl"},
    {"speed", "cluster", cluster, "four workers beside one"},
    {"speed", "dedup", dedup_command, "dedup beside sort"},
    {"speed", "filter", filter_speed, "the filter beside libbloom and hash sets"},
    {"broad", "https", broad_https, "10,000 hosts over HTTPS with real pages, beside 0.1.0"},
    {"broad", "crowds", crowds, "sound sites beside a crowded address, and endless subdomains"},
    {"broad", "dead", dead_hosts,
     "sound sites beside hosts that hang, drip, refuse or have no DNS"},
    {"broad", "bound", memory_bound, "--memory against large certificates, headers and windows"},
    {"scale", "small", small_site, "a site of 100 pages"},
    {"scale", "tiny-filter", tiny_filter, "a filter of 1 KB and a cache of one entry"},
    {"scale", "queue", long_queue, "5 M URLs queued in 128 MiB, and a resume"},
    {"scale", "bodies", large_bodies, "200 bodies of 50 MiB at once"},
    {"scale", "million", million_hosts, "1 M seed hosts"},
    {"scale", "discovery", discovery, "10 M and 100 M URLs in 256 MiB, and a resume after kill -9"},
    {"long", "polite", polite_crawl,
     "20,000 hosts at the default delay for ten minutes, with 40 GB of disk"},
    {"long", "endless", endless_polite_crawl, "the same where nearly every link is new"},
    {"long", "serve", filter_server, "filter serve beside Redis"},
    {"long", "error", filter_error, "measured against predicted error; writes filter-error.svg"},
    {"long", "billion", billion_lines, "a billion lines through dedup, with 40 GB of disk"},
});

std::string usage() {
  std::string text =
      "usage: bench [--rounds N] [--shrink N] [--alone] [GROUP|CASE...]\n\n"
      "Runs the group `speed` by default, writes bench.json and bench.svg, and exits 1 if a\n"
      "target is missed. --shrink divides the sizes, for a quick try, and --alone leaves out\n"
      "release 0.1.0. Jobs are made under TMPDIR and removed.\n\n";
  for (const Case& each : cases)
    text += fmt::format("  {:<6} {:<12} {}\n", each.group, each.name, each.about);
  return text;
}

int positive(const tests::Arguments& words, std::size_t at) {
  const int number =
      at < words.size() ? static_cast<int>(std::strtol(words[at].c_str(), nullptr, 10)) : 0;
  if (number < 1) throw std::invalid_argument(words[at - 1] + " needs a positive number");
  return number;
}

void choose(std::string_view word, std::vector<Case>& chosen) {
  const std::size_t before = chosen.size();
  std::copy_if(cases.begin(), cases.end(), std::back_inserter(chosen),
               [&](const Case& each) { return each.group == word || each.name == word; });
  if (chosen.size() == before)
    throw std::invalid_argument(fmt::format("there is no case named {}", word));
}

int run(const tests::Arguments& words) {
  if (!words.empty() && words[0] == "lines") {  // for the case `billion`
    write_lines(positive(words, 1));
    return 0;
  }
  Table table;
  std::vector<Case> chosen;
  for (std::size_t at = 0; at < words.size(); ++at) {
    if (words[at] == "--rounds") {
      table.rounds = positive(words, ++at);
    } else if (words[at] == "--shrink") {
      table.shrink = positive(words, ++at);
    } else if (words[at] == "--alone") {
      table.has_rivals = false;
    } else {
      choose(words[at], chosen);
    }
  }
  if (chosen.empty()) choose("speed", chosen);

  tests::enter_a_network_of_our_own();
  // A machine's own OpenSSL settings may choose a slower curve than users have.
  ::setenv("OPENSSL_CONF", "/dev/null", 1);
  // The servers run in this process, and hold a socket for each of the crawler's.
  rlimit files{};
  ::getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = files.rlim_max;
  ::setrlimit(RLIMIT_NOFILE, &files);
  for (const Case& each : chosen) {
    each.measure(table);
    tests::write_file("bench.json", table.json());
    tests::write_file("bench.svg", table.chart());
  }
  if (chosen.size() > 1) fmt::print("\nTargets\n\n{}", table.targets());
  return table.has_met_all() ? 0 : 1;
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
  try {
    return bench::run({argv + 1, argv + argc});
  } catch (const std::invalid_argument& error) {
    std::fprintf(stderr, "bench: %s\n\n%s", error.what(), bench::usage().c_str());
    return 2;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "bench: %s\n", error.what());
    return 1;
  }
}
