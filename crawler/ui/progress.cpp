#include "crawler/ui/progress.h"

#include <fmt/format.h>

#include <algorithm>

#include "crawler/console/figures.h"
#include "crawler/web/url.h"

namespace crawler::inline ui {
namespace {

using namespace std::chrono_literals;
using frontier::Bottleneck;
using storage::Counter;

std::string describe_wait(const frontier::Progress& progress) {
  const auto url = Url::parse(progress.url);
  const std::string_view host = url ? url->authority() : "a host";
  const std::string wait = format_time(progress.wait);
  switch (progress.bottleneck) {
    case Bottleneck::delay:
      return fmt::format("waiting for --delay: {} between requests to {}", wait,
                         progress.hosts > 1 ? "each host" : host);
    case Bottleneck::crawl_delay:
      return fmt::format("waiting for Crawl-delay in robots.txt: {} for {}", wait, host);
    case Bottleneck::slowed:
      return fmt::format("slowed to {} a request: {} is failing or slowing down", wait, host);
    case Bottleneck::back_off:
      return fmt::format("backing off: {} until {} is tried again", wait, host);
    case Bottleneck::address:
      return "waiting for a turn at an address that many hosts share";
    case Bottleneck::connections:
      return fmt::format("waiting for answers: all {} --connections are in use", progress.open);
    case Bottleneck::slow_hosts:
      return fmt::format("waiting for slow hosts: {} open, and they get half of --connections",
                         format_count(progress.open, "request"));
    case Bottleneck::look_ups:
      return "waiting for the name server: look-ups are paced by its answers";
    case Bottleneck::handshakes:
      return "limited by the CPU: new connections and their handshakes take what is left of it";
    case Bottleneck::processor:
      return "limited by the CPU: hosts are due, and every thread is busy";
    case Bottleneck::memory:
      return fmt::format("slowed to {} open, to stay within --memory",
                         format_count(progress.open, "request"));
    case Bottleneck::outage:
      return "waiting for our own network or name server to come back";
    case Bottleneck::disk:
      return "waiting for the disk";
    case Bottleneck::cluster:
      return "waiting for Redis, or for other workers to take their links";
    case Bottleneck::none:
      if (progress.open == 0 && progress.hosts == 0) return "waiting for more links";
      break;
  }
  return fmt::format("waiting for answers: {} open to {} (--per-host allows more)",
                     format_count(progress.open, "request"),
                     format_count(static_cast<int64_t>(progress.hosts), "host"));
}

}  // namespace

void ProgressDisplay::update(const RunStatus& status, frontier::Time now) {
  const storage::Counters& counters = status.counters;
  if (samples_.empty()) {
    samples_.push_back({now, counters[Counter::fetched]});
    due_ = now + (console_.is_terminal() ? 200ms : 2400ms);
  }
  if (!console_.shows_progress() || now < due_) return;
  due_ = now + (console_.is_terminal() ? 200ms : 10s);

  while (samples_.size() > 1 && now - samples_[1].time > 5s) samples_.pop_front();
  const double rate = static_cast<double>(counters[Counter::fetched] - samples_.front().fetched) /
                      std::chrono::duration<double>(now - samples_.front().time).count();
  samples_.push_back({now, counters[Counter::fetched]});

  console_.show_progress(
      {fmt::format("{} fetched, {} queued, {} failed, {} pages/s, {}",
                   format_count(counters[Counter::fetched]), format_count(counters.queued()),
                   format_count(counters[Counter::failed]),
                   rate < 100 ? fmt::format("{:.1f}", std::max(rate, 0.0))
                              : format_count(static_cast<int64_t>(rate)),
                   format_size(static_cast<uint64_t>(counters[Counter::bytes]))),
       describe_wait(status.progress)});
}

}  // namespace crawler::inline ui
