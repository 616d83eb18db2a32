// An exact set of strings of any size in bounded memory, which lasts as long as the object: a job's
// scope, or a blocklist. It is a seen set whose files are scratch.
#pragma once

#include <atomic>
#include <filesystem>
#include <string_view>

#include "dedup/seen_set.h"

namespace dedup {

// Any thread may call anything.
class KeySet {
 public:
  // Its files, which have no names, go in `folder`.
  KeySet(const std::filesystem::path& folder, uint64_t key, size_t memory);

  // Whether it is new.
  bool add(std::string_view text);
  bool contains(std::string_view text) const;

 private:
  uint64_t key_;
  std::atomic<int64_t> size_ = 0;
  mutable SeenSet set_;
};

}  // namespace dedup
