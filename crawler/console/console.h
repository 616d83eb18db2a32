// Standard error: messages, and the progress display that they scroll past.
#pragma once

#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "crawler/web/printable.h"

namespace crawler::inline console {

// Any thread may call anything. All text is made printable.
class Console {
 public:
  explicit Console(bool shows_progress);
  ~Console();

  bool shows_progress() const { return shows_progress_; }
  bool is_terminal() const { return is_terminal_; }

  // Our own words, in any number of lines.
  void say(std::string_view text);
  // One line about one page or host. A broad crawl has millions, so only the first are shown.
  void warn(std::string_view text);
  // On a terminal the lines replace the last ones. Elsewhere they are joined into one.
  void show_progress(const std::vector<std::string>& lines);
  void clear_progress();

 private:
  void write(const std::string& text, int progress_lines);

  const bool shows_progress_;
  const bool is_terminal_;
  std::mutex mutex_;
  int lines_on_screen_ = 0;
  int warnings_ = 0;
};

}  // namespace crawler::inline console
