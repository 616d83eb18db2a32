// The BF.* commands, with RedisBloom's replies. Each throws Declined before it has written
// anything.
#pragma once

#include "crawler/serve/filter_store.h"
#include "crawler/serve/resp.h"

namespace crawler::inline serve {

// `words` are those after the command's name, and the caller has checked their least count.
class BloomCommands {
 public:
  BloomCommands(FilterStore& store, ReplyWriter& reply) : store_(store), reply_(reply) {}

  // Single items are held back while they are for one filter, so that their cache lines load
  // together. Call flush() before anything else writes a reply or uses the store.
  void add(Words words) { hold(words, true); }
  void exists(Words words) { hold(words, false); }
  void flush();

  void reserve(Words words);
  void insert(Words words);
  void add_many(Words words);
  void test_many(Words words);
  void info(Words words);
  void count(Words words);

 private:
  void hold(Words words, bool adds);
  FilterStore::Item& find_or_create(std::string_view name, const dedup::FilterSpec& spec);
  void add_all(FilterStore::Item& item, Words items);

  FilterStore& store_;
  ReplyWriter& reply_;
  FilterStore::Item* held_for_ = nullptr;
  bool held_are_adds_ = false;
  // They are empty between one client's turn and the next's, so all share them.
  static thread_local inline std::vector<dedup::Fingerprint> keys_;
  static thread_local inline std::vector<uint8_t> answers_;
};

}  // namespace crawler::inline serve
