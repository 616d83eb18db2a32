// Takes stored answers through all the cores, and out again in the order in which they came.
#pragma once

#include <functional>
#include <memory>

#include "crawler/capture/response.h"
#include "crawler/capture/stored_response.h"

namespace crawler::inline read {

// One answer, or one HTML file.
struct Capture {
  std::string url;                    // or the file's path
  std::string base;                   // for a file, the URL that the user says it had
  Response response;                  // its status, head and body
  std::string date;                   // in ISO 8601, if known
  std::string digest;                 // if known
  std::optional<uint8_t> signals;     // if known
  std::string warning;                // why the body is not whole
  bool is_revisit = false;            // of another tool's, with no body
  std::vector<StoredRecord> records;  // if the response is still to be read

  std::string_view base_url() const { return base.empty() ? url : base; }
};

// Gives null at its end. Bodies go into the spools' space.
using CaptureSource = std::function<std::unique_ptr<Capture>(storage::SpoolSpace&)>;

class Pipeline {
 public:
  // What is left to do for a capture once those before it are done. It may be empty.
  using Sequel = std::function<void()>;
  // `thread` is below threads(), and no two calls have the same at once.
  using Work = std::function<Sequel(Capture& capture, size_t thread)>;

  // It takes an eighth of the memory, and has a thread for each 16 MiB.
  explicit Pipeline(size_t memory);

  size_t threads() const { return threads_; }
  storage::SpoolSpace& spools() { return spools_; }

  void run(const CaptureSource& source, const Work& work);

 private:
  size_t threads_;
  size_t most_in_flight_;
  storage::SpoolSpace spools_;
};

}  // namespace crawler::inline read
