// The benchmarks. Each throws if a result is wrong, however fast it came. main.cpp describes them.
#pragma once

#include "tests/bench/table.h"

namespace bench {

void real_sites(Table& table);

void one_host(Table& table);
void many_hosts(Table& table);
void many_hosts_over_tls(Table& table);
void set_delay(Table& table);
void polite_crawl(Table& table);
void endless_polite_crawl(Table& table);

void broad_https(Table& table);
void crowds(Table& table);
void dead_hosts(Table& table);
void memory_bound(Table& table);

void parts(Table& table);

void text_extraction(Table& table);
void link_checks(Table& table);
void readers(Table& table);
void archive(Table& table);
void cluster(Table& table);

void dedup_command(Table& table);
void billion_lines(Table& table);
void filter_server(Table& table);
void filter_speed(Table& table);
void filter_error(Table& table);

void small_site(Table& table);
void tiny_filter(Table& table);
void long_queue(Table& table);
void large_bodies(Table& table);
void million_hosts(Table& table);
void discovery(Table& table);

// Writes that many distinct lines to standard output, and its rate to standard error.
void write_lines(std::uint64_t count);

}  // namespace bench
