#include "crawler/job/budget.h"

#include <sched.h>
#include <sys/resource.h>

#include <algorithm>
#include "crawler/job/test_limits.h"

namespace crawler::inline job {
namespace {

constexpr uint64_t mib = 1 << 20;
// Code, libraries, certificates and stacks.
constexpr uint64_t process_bytes = 20 * mib;
// A page being decoded, scanned and compressed: an ordinary one, and one at the limits.
constexpr uint64_t thread_bytes = 3 * mib;
constexpr uint64_t large_page_bytes = 24 * mib;
// libcurl's handle and buffers, and TLS.
constexpr uint64_t connection_bytes = 72 << 10;

}  // namespace

Machine measure_machine() {
  Machine machine;
  cpu_set_t usable;
  if (sched_getaffinity(0, sizeof(usable), &usable) == 0) machine.cores = CPU_COUNT(&usable);
  rlimit files{};
  if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
    const rlimit raised{files.rlim_max, files.rlim_max};
    machine.open_files = setrlimit(RLIMIT_NOFILE, &raised) == 0 ? files.rlim_max : files.rlim_cur;
  }
  return machine;
}

uint64_t least_memory(int threads) {
  return 58 * mib + thread_bytes * static_cast<uint64_t>(std::max(threads, 2));
}

Budget divide_memory(const Settings& settings, const Machine& machine, PassKind pass) {
  const uint64_t memory = settings.memory;
  const auto at_most = [](int wanted, uint64_t affordable) {
    return static_cast<int>(std::clamp<uint64_t>(affordable, 1, static_cast<uint64_t>(wanted)));
  };
  Budget budget;
  budget.threads = settings.threads.value_or(at_most(
      machine.cores,
      std::min(2 + (memory - least_memory(2)) / 4 / thread_bytes, machine.open_files / 32)));
  budget.large_page_threads = at_most(budget.threads, memory / (256 * mib));
  const auto threads = static_cast<uint64_t>(budget.threads);
  const uint64_t fixed = budget.fixed =
      process_bytes + thread_bytes * threads +
      large_page_bytes * static_cast<uint64_t>(budget.large_page_threads);
  // The rest, less a margin for the holes in the heap, in hundredths.
  const uint64_t part = (std::max(memory, fixed + 8 * mib) - fixed) * 9 / 10 / 100;

  // A request may hold its socket, an idle one, and a spool file.
  const uint64_t spare_files = machine.open_files - std::min(machine.open_files, 56 + 6 * threads);
  budget.connections = at_most(settings.connections.value_or(1000),
                               std::min(20 * part / connection_bytes, spare_files / 3));
  const auto connections = static_cast<uint64_t>(budget.connections);
  budget.transfers = connections * connection_bytes;
  // With more, a fetcher would come back to each only after most servers have closed it.
  const uint64_t most_kept = std::max(4096 * threads, connections);
  budget.kept_connections =
      at_most(static_cast<int>(most_kept), spare_files - std::min(spare_files, 2 * connections));
  budget.kept_bytes = 50 * part;
  budget.limit = memory;

  // The filter also gets what the connections leave.
  budget.filter = 14 * part + 20 * part - std::min(20 * part, budget.transfers);
  budget.cache = 4 * part;
  // More would slow a resume, which reads the memtables' URLs again, and an exit.
  budget.memtables = std::min(6 * part, 64 * mib);
  budget.payloads = 4 * part;
  budget.database = 3 * part;
  budget.paging = part;
  budget.arrivals = 3 * part;
  budget.journal = std::min(5 * part, 24 * mib);
  budget.windows = 5 * part;
  budget.hosts = 6 * part;
  budget.robots = 2 * part;
  budget.cookies = part;
  budget.walls = part;
  budget.recent_links = part;
  budget.names = 2 * part;
  budget.tls_sessions = 4 * part;
  budget.scope = 3 * part;
  budget.blocklist = 3 * part / 2;
  budget.bodies = 7 * part;

  if (!settings.job.empty()) {
    budget.sent_links = 5 * part;
    budget.parcels = 3 * part;
    budget.filter -= budget.sent_links + budget.parcels;
  }

  // A thread that compares a page is not scanning one, which leaves half of its room free.
  budget.comparisons = large_page_bytes / 2 * static_cast<uint64_t>(budget.large_page_threads);
  if (pass == PassKind::recrawl) {
    const size_t taken = std::min(budget.filter / 2, 8 * part);
    budget.comparisons += taken;
    budget.filter -= taken;
  }

  budget.filter = test_limit("filter", budget.filter);
  budget.cache = test_limit("cache", budget.cache);
  budget.memtables = test_limit("memtables", budget.memtables);
  budget.windows = test_limit("windows", budget.windows);
  budget.arrivals = test_limit("arrivals", budget.arrivals);
  budget.hosts = test_limit("hosts", budget.hosts);
  budget.kept_bytes = test_limit("kept", budget.kept_bytes);
  budget.limit = test_limit("resident", budget.limit);
  return budget;
}

}  // namespace crawler::inline job
