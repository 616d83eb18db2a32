// Splits the plain bytes of a WARC, ours or another tool's, into records, in bounded memory.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <stdexcept>
#include <string>

namespace storage {

struct WarcRecord {
  uint64_t offset = 0;    // of its gzip member, where the reader knows it
  uint64_t length = 0;    // likewise
  std::string http_head;  // if its block begins with one
  std::map<std::string, std::string, std::less<>> fields;  // by their names in lower case

  std::string_view field(std::string_view name) const {
    const auto found = fields.find(name);
    return found == fields.end() ? std::string_view() : found->second;
  }
};

using PayloadSink = std::function<void(std::string_view)>;

class WarcParser {
 public:
  // Says what is wrong with a record, in words that follow "the record is bad: ".
  class Fault : public std::runtime_error {
    using std::runtime_error::runtime_error;
  };

  // Removes bytes from `input`, up to the end of a record, and says whether it got there. Once
  // `take` is called, record() has all its fields and its HTTP head. Throws Fault.
  bool read(std::string_view& input, const PayloadSink& take);

  WarcRecord& record() { return record_; }
  bool is_between_records() const { return state_ == State::fields && head_.empty(); }

 private:
  enum class State { fields, http_head, payload };

  // Moves input to head_, and says whether that now ends with an empty line.
  bool gather_head(std::string_view& input);
  void parse_fields();

  State state_ = State::fields;
  std::string head_;
  uint64_t block_left_ = 0;
  WarcRecord record_;
};

}  // namespace storage
