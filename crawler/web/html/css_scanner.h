// Finds the URLs that a style sheet loads: url(), @import and the strings of image-set().
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

namespace crawler::inline web {

// Can stop and go on at any byte, in linear time and bounded memory.
class CssScanner {
 public:
  // Takes each URL with its escapes decoded. A URL is cut some way past max_href_bytes.
  using Sink = std::function<void(std::string_view url)>;

  void reset() { *this = {}; }
  void feed(std::string_view bytes, const Sink& sink);

 private:
  enum class State : std::uint8_t { plain, slash, comment, comment_star, string, before_url, url };

  void read_plain(char c);
  void read_value(char c, const Sink& sink);
  void begin_value(State state, char closer, bool is_url);

  State state_ = State::plain;
  std::string word_;  // the name that is being read, in lower case
  std::string value_;
  char closer_ = 0;
  bool is_escaped_ = false;
  bool value_is_url_ = false;
  bool follows_import_ = false;
  bool in_namespace_ = false;  // whose URL is a name, and loads nothing
  int depth_in_image_set_ = 0;
};

}  // namespace crawler::inline web
