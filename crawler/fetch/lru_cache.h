// A map that forgets the least recently used values when they outgrow a budget of bytes.
#pragma once

#include <list>
#include <string>
#include <string_view>
#include <unordered_map>

namespace crawler::inline fetch {

template <class Value>
class LruCache {
 public:
  explicit LruCache(size_t budget) : budget_(budget) {}

  // Valid until the next put().
  Value* find(std::string_view key) {
    const auto found = index_.find(key);
    if (found == index_.end()) return nullptr;
    items_.splice(items_.begin(), items_, found->second);
    return &found->second->value;
  }

  // `bytes` is what the value holds on the heap. The newest value stays, however large.
  Value& put(std::string_view key, Value value, size_t bytes) {
    if (const auto found = index_.find(key); found != index_.end()) erase(found->second);
    constexpr size_t bookkeeping = 112;
    items_.push_front(
        {std::string(key), std::move(value), bytes + key.size() + sizeof(Item) + bookkeeping});
    index_.emplace(items_.front().key, items_.begin());
    used_ += items_.front().bytes;
    while (used_ > budget_ && items_.size() > 1) erase(std::prev(items_.end()));
    return items_.front().value;
  }

 private:
  struct Item {
    std::string key;
    Value value;
    size_t bytes;
  };
  using Place = typename std::list<Item>::iterator;

  void erase(Place place) {
    used_ -= place->bytes;
    index_.erase(place->key);
    items_.erase(place);
  }

  size_t budget_;
  size_t used_ = 0;
  std::list<Item> items_;
  std::unordered_map<std::string_view, Place> index_;
};

}  // namespace crawler::inline fetch
