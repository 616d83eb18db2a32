#include "crawler/console/console.h"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>

namespace crawler::inline console {
namespace {

constexpr int most_warnings = 20;

bool can_redraw() {
  const char* terminal = std::getenv("TERM");
  return ::isatty(STDERR_FILENO) == 1 &&
         (terminal == nullptr || std::string_view(terminal) != "dumb");
}

size_t terminal_width() {
  winsize size{};
  return ::ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 1 ? size.ws_col : 80;
}

// A line that wrapped could not be taken back, and half a number would mislead.
std::string_view fitted(std::string_view line) {
  const size_t room = terminal_width() - 1;
  if (line.size() <= room) return line;
  const size_t comma = line.rfind(", ", room);
  return line.substr(
      0, std::min(room, comma != std::string_view::npos ? comma : line.rfind(' ', room)));
}

}  // namespace

Console::Console(bool shows_progress)
    : shows_progress_(shows_progress), is_terminal_(can_redraw()) {}

Console::~Console() {
  clear_progress();
}

void Console::say(std::string_view text) {
  const std::lock_guard lock(mutex_);
  write(printable(text, true) + "\n", 0);
}

void Console::warn(std::string_view text) {
  const std::lock_guard lock(mutex_);
  if (warnings_ > most_warnings) return;
  write(++warnings_ <= most_warnings
            ? "warning: " + printable(text) + "\n"
            : "More warnings are not shown; `bloomcrawl export` has each page's own.\n",
        0);
}

void Console::show_progress(const std::vector<std::string>& lines) {
  const std::lock_guard lock(mutex_);
  if (!is_terminal_) return write(printable(fmt::format("{}", fmt::join(lines, "; "))) + "\n", 0);
  std::string text;
  for (const std::string& line : lines) text += printable(fitted(line)) + "\n";
  write(text, static_cast<int>(lines.size()));
}

void Console::clear_progress() {
  const std::lock_guard lock(mutex_);
  write("", 0);
}

void Console::write(const std::string& text, int progress_lines) {
  // Line by line: tmux adds a screen that is cleared at once to its history.
  std::string erase;
  for (int line = 0; line < lines_on_screen_; ++line) erase += "\r\x1b[K\x1b[A\x1b[K";
  std::fputs((erase + text).c_str(), stderr);
  lines_on_screen_ = progress_lines;
}

}  // namespace crawler::inline console
