// The Redis protocol: requests as arrays of bulk strings or as inline lines, and replies in RESP2
// or RESP3.
#pragma once

#include <cstdint>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace crawler::inline serve {

// The connection cannot go on.
class ProtocolError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

using Words = std::span<const std::string_view>;

// Takes linear time however a request is cut into pieces, and no memory until it is whole.
class RequestReader {
 public:
  // Returns the length of the request that `input` starts with, and puts its words in `words`; or 0
  // if it is not whole yet, and the next call must then bring the same bytes and more. A request
  // over `most_bytes`, or with more words than a 64th of that, is refused from its first sign.
  size_t read(std::string_view input, size_t most_bytes, std::vector<std::string_view>& words);

 private:
  size_t read_array(std::string_view input, size_t most_bytes,
                    std::vector<std::string_view>& words);
  size_t read_inline(std::string_view input, std::vector<std::string_view>& words);

  // How far the last call got.
  size_t checked_ = 0;
  size_t words_checked_ = 0;
};

class ReplyWriter {
 public:
  void status(std::string_view text);
  // Control characters in it become spaces, so a client's text cannot forge a reply.
  void error(std::string_view text);
  void integer(uint64_t number) { head(':', number); }
  void bulk(std::string_view bytes);
  void null() { out += is_resp3 ? "_\r\n" : "$-1\r\n"; }
  void boolean(bool value) {
    out.append(is_resp3 ? (value ? "#t\r\n" : "#f\r\n") : (value ? ":1\r\n" : ":0\r\n"), 4);
  }
  // The elements follow.
  void array(size_t size) { head('*', size); }
  void map(size_t pairs) { is_resp3 ? head('%', pairs) : array(2 * pairs); }

  std::string out;
  bool is_resp3 = false;

 private:
  void head(char kind, uint64_t number);
};

}  // namespace crawler::inline serve
