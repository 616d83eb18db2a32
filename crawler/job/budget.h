// Divides --memory, and the open-file limit, among the parts of a crawl.
#pragma once

#include <cstddef>
#include <cstdint>

#include "crawler/job/settings.h"

namespace crawler::inline job {

struct Budget {
  int threads = 0;
  int large_page_threads = 0;
  int connections = 0;       // open requests
  int kept_connections = 0;  // that stay open between requests

  // In bytes.
  size_t filter = 0;
  size_t cache = 0;
  size_t recent_links = 0;
  size_t memtables = 0;
  size_t payloads = 0;  // the seen set of what is stored
  size_t database = 0;
  size_t paging = 0;  // the pager's view of the database, and the hosts that are parked
  size_t arrivals = 0;
  size_t journal = 0;  // as much again is in the commit that is being written
  size_t windows = 0;
  size_t hosts = 0;
  size_t robots = 0;
  size_t cookies = 0;
  size_t walls = 0;
  size_t names = 0;
  size_t tls_sessions = 0;
  size_t scope = 0;
  size_t blocklist = 0;  // as much again while it is read anew
  size_t bodies = 0;
  size_t comparisons = 0;  // of pages with their earlier versions, in all the parsers together
  size_t sent_links = 0;   // in a cluster
  size_t parcels = 0;      // likewise
  size_t fixed = 0;        // the process, its threads, and the large pages that they may be reading
  size_t transfers = 0;    // of all the open requests

  // The connections that are kept may have this much, their requests' share included. That is more
  // than the rest leave when all are full, which few crawls bring about: then connections are
  // closed.
  size_t kept_bytes = 0;
  size_t limit = 0;  // --memory
};

// What the settings ask of the machine.
struct Machine {
  int cores = 1;
  uint64_t open_files = 1024;
};
// Raises the open-file limit as far as it goes.
Machine measure_machine();

// The smallest --memory that works with this many threads.
uint64_t least_memory(int threads);

// Only a recrawl compares pages, and it takes the memory for that from the filter.
enum class PassKind { first, recrawl };

Budget divide_memory(const Settings& settings, const Machine& machine,
                     PassKind pass = PassKind::first);

}  // namespace crawler::inline job
