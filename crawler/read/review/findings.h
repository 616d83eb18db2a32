// Broken links, any number of them, gathered by their targets.
#pragma once

#include <functional>
#include <mutex>

#include "crawler/read/review/verdict.h"
#include "storage/sqlite.h"

namespace crawler::inline read {

struct Finding {
  std::string target;  // with the fragment, if that is what is wrong
  Judgement judgement;
  int64_t sources = 0;
};

// Any thread may add, and then one may read.
class Findings {
 public:
  explicit Findings(size_t memory);

  // A seed has no source.
  void add(std::string_view target, const Judgement& judgement, std::string_view source,
           std::string_view text);

  int64_t count(Verdict verdict);
  // Those with the most sources first.
  void for_each(Verdict verdict, int64_t limit, const std::function<void(const Finding&)>& take);
  void for_each_source(
      const Finding& finding, int64_t limit,
      const std::function<void(std::string_view source, std::string_view text)>& take);

  static constexpr int64_t all = -1;

 private:
  std::mutex mutex_;
  storage::Connection tables_;
};

}  // namespace crawler::inline read
