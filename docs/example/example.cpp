// Counts the distinct lines of standard input, exactly and by a Bloom filter.
#include <iostream>

#include "dedup/key_set.h"
#include "dedup/scalable_filter.h"
#include "storage/folder.h"

int main() try {
  constexpr size_t memory = 64 << 20;
  dedup::KeySet exact(storage::temporary_folder(), dedup::random_key(), memory);
  dedup::ScalableFilter filter({.capacity = 1'000'000, .error_rate = 1e-6}, dedup::random_key());

  uint64_t distinct = 0;
  for (std::string line; std::getline(std::cin, line);) {
    if (exact.add(line)) ++distinct;
    const dedup::Fingerprint key = filter.fingerprint_of(line);
    uint8_t is_new = 0;
    filter.add({&key, 1}, {&is_new, 1}, memory);
  }
  std::cout << distinct << " exactly, and " << filter.facts().items << " by the filter\n";
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
