// Compresses one gzip member at a time, with ISA-L. One writer to a thread.
#pragma once

#include <memory>
#include <string_view>

#include "storage/spool.h"

namespace storage {

class GzipWriter {
 public:
  GzipWriter();
  ~GzipWriter();

  // Starts a member of about this length. For text, `sample` is a piece of it; otherwise empty.
  void start(uint64_t length, std::string_view sample);
  // The same for a short member whose size matters more than its time.
  void start_small() { start(UINT32_MAX, {}); }
  void add(std::string_view bytes, Spool& out);
  // From here on the member's bytes are copied as they are.
  void stop_compressing(Spool& out);
  void finish(std::string_view bytes, Spool& out);

 private:
  struct State;

  void learn(std::string_view sample);
  void deflate(std::string_view bytes, Spool& out);

  std::unique_ptr<State> state_;
  int64_t text_until_next_sample_ = 0;
  bool has_header_ = false;
  bool is_compressing_ = true;
  struct {
    uint32_t checksum;
    uint32_t length;
  } trailer_{};
};

}  // namespace storage
