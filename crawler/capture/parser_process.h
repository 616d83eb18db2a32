// Runs extract() in a child process, which a page may crash or exhaust.
#pragma once

#include <sys/types.h>

#include <optional>

#include "crawler/capture/allowance.h"
#include "crawler/text/extraction.h"
#include "crawler/web/html/transcoder.h"

namespace crawler::inline capture {

// The program calls serve_parent() when this is its only argument.
inline constexpr std::string_view parser_argument = "--parse-pages-for-parent";
int serve_parent();

// Turns a page in the named charset into what the parser takes: UTF-8 without a byte order mark.
void convert_to_utf8(std::string& page, std::string_view charset, Transcoder& transcoder);

// One to a thread. The child starts with the first page, and again after each that it dies of.
class ParserProcess {
 public:
  // In times a page's size: its copies in this process, and those together with the usual tree.
  static constexpr size_t own_cost = 6;
  static constexpr size_t usual_cost = 40;

  enum class Death { none, crash, time };
  struct Attempt {
    Extraction extraction;
    Death death = Death::none;  // Lack of memory is a crash.
  };

  ParserProcess() = default;
  ParserProcess(const ParserProcess&) = delete;
  ParserProcess& operator=(const ParserProcess&) = delete;
  ~ParserProcess() { reap(); }

  // The child may use two seconds of CPU time and one for each MiB of the page. Its memory is the
  // share less this process's cost for `page_bytes`. After a crash it tries again with the whole
  // allowance. Throws only if no child can be started.
  Attempt extract(const PageSource& page, const ExtractionOptions& options, Allowance::Share& share,
                  size_t page_bytes);

 private:
  Attempt try_once(const PageSource& page, const ExtractionOptions& options, size_t memory);
  void start();
  // Returns the child's wait status.
  int reap();

  pid_t child_ = 0;
  int socket_ = -1;
};

}  // namespace crawler::inline capture
