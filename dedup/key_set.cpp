#include "dedup/key_set.h"

#include <limits>

namespace dedup {

KeySet::KeySet(const std::filesystem::path& folder, uint64_t key, size_t memory)
    : key_(key),
      set_({.folder = folder,
            .key = key,
            .filter_bytes = memory * 3 / 8,
            .cache_bytes = memory / 8,
            .memtable_bytes = memory / 2,
            .keeps_rows = false,
            .is_temporary = true},
           SeenSet::Start::empty) {
  set_.commit(std::numeric_limits<int64_t>::max());
}

bool KeySet::add(std::string_view text) {
  return set_.admit(fingerprint(text, key_), [this] { return ++size_; });
}

bool KeySet::contains(std::string_view text) const {
  const Fingerprint key = fingerprint(text, key_);
  return set_.is_recent(key) || set_.find(key);
}

}  // namespace dedup
