// The rules that hold now in a running crawl. They are replaced whole, so whoever has taken them
// judges a page by one consistent set. Any thread may call anything.
#pragma once

#include <atomic>
#include "crawler/rules/rules.h"

namespace crawler::inline rules {

class CurrentRules {
 public:
  explicit CurrentRules(Rules rules) { replace(std::move(rules)); }

  std::shared_ptr<const Rules> get() const { return rules_.load(); }
  // For one question.
  std::shared_ptr<const Rules> operator->() const { return get(); }
  void replace(Rules rules) { rules_.store(std::make_shared<const Rules>(std::move(rules))); }

  // Replaces the rules whenever their blocklist's file changes, until asked to stop.
  void watch_blocklist(Console& console, const std::stop_token& stop);

 private:
  std::atomic<std::shared_ptr<const Rules>> rules_;
};

}  // namespace crawler::inline rules
