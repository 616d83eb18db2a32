// Runs extract() in a child process, which a page may crash or exhaust.
#pragma once

#include <sys/types.h>

#include <optional>

#include "crawler/web/text/extraction.h"

namespace crawler {

// The program calls serve_parent() when this is its only argument.
inline constexpr std::string_view parser_argument = "--parse-pages-for-parent";
int serve_parent();

// One to a thread. The child starts with the first page, and again after each that it dies of.
class ParserProcess {
 public:
  enum class Death { none, crash, time };
  struct Attempt {
    Extraction extraction;
    Death death = Death::none;  // Lack of memory is a crash.
  };

  ParserProcess() = default;
  ParserProcess(const ParserProcess&) = delete;
  ParserProcess& operator=(const ParserProcess&) = delete;
  ~ParserProcess() { reap(); }

  // The child may use `memory` bytes, and two seconds of CPU time and one for each MiB of the page.
  // Throws only if no child can be started.
  Attempt extract(const PageSource& page, const ExtractionOptions& options, size_t memory);

 private:
  void start();
  // Returns the child's wait status.
  int reap();

  pid_t child_ = 0;
  int socket_ = -1;
};

}  // namespace crawler
