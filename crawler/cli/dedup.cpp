#include <fmt/core.h>

#include <cstring>
#include <future>

#include "crawler/cli/command.h"
#include "crawler/cli/line_stream.h"
#include "crawler/cli/signals.h"
#include "crawler/job/values.h"
#include "crawler/web/url.h"
#include "dedup/stream_set.h"

namespace crawler::inline cli {
namespace {

constexpr size_t least_memory = 32 << 20;

// In bytes.
struct Shares {
  explicit Shares(size_t memory) : longest_line(std::min<size_t>(memory / 64, 1 << 30)) {
    // The program itself, and the longest line in each batch and twice in the reader.
    const size_t rest = memory - (18 << 20) - 4 * longest_line;
    batch_text = std::min<size_t>(rest / 9, 32 << 20);
    // Two batches, and half as much again for their keys.
    set = rest - 3 * batch_text;
  }

  size_t longest_line;
  size_t batch_text;
  size_t set;
};

// Lines on their way from the input to the output.
class Batch {
 public:
  Batch(const Shares& shares, size_t most_lines)
      : text_(shares.batch_text + shares.longest_line + 2),
        most_text_(shares.batch_text),
        most_lines_(std::min(most_lines, shares.batch_text / 64)) {
    lengths_.reserve(most_lines_);
    keys_.reserve(most_lines_);
  }

  // False once it is full.
  bool add(std::string_view line, dedup::Fingerprint key) {
    std::memcpy(&text_[size_], line.data(), line.size());
    size_ += line.size();
    lengths_.push_back(static_cast<uint32_t>(line.size()));
    keys_.push_back(key);
    return size_ < most_text_ && keys_.size() < most_lines_;
  }

  // Empties the batch, and returns the lines that are new to the set.
  std::string_view take_new(dedup::StreamSet& set) {
    set.admit(keys_, is_new_);
    size_t kept = 0;
    for (size_t i = 0, start = 0; i < lengths_.size(); start += lengths_[i++]) {
      if (is_new_[i] == 0) continue;
      if (kept != start) std::memmove(&text_[kept], &text_[start], lengths_[i]);
      kept += lengths_[i];
    }
    size_ = 0;
    lengths_.clear();
    keys_.clear();
    return {&text_[0], kept};
  }

 private:
  dedup::ZeroedArray<char> text_;
  size_t most_text_;
  size_t most_lines_;
  size_t size_ = 0;
  std::vector<uint32_t> lengths_;
  std::vector<dedup::Fingerprint> keys_;
  std::vector<uint8_t> is_new_;
};

// What a line is compared by. `url` lends its memory.
std::string_view url_or_bytes(std::string_view line, Url& url) {
  line = without_ending(line);
  const bool is_url = line.size() <= max_line_size && resolve(line, nullptr, url) == UrlStatus::ok;
  return is_url ? url.without_fragment() : line;
}

// One batch is read and hashed while the one before it is looked up and written. A line is
// committed only once it is out, so a kill may repeat it and cannot swallow it.
void pass_new_lines(LineStream& input, dedup::StreamSet& set, const Shares& shares, bool is_raw,
                    bool keeps_state, const std::stop_token& stop) {
  std::array<Batch, 2> batches = {Batch(shares, set.largest_batch()),
                                  Batch(shares, set.largest_batch())};
  std::future<void> written;
  std::exception_ptr bad_input;
  Url url;
  bool has_more = true;
  for (size_t turn = 0; has_more && !stop.stop_requested(); ++turn) {
    Batch& batch = batches[turn % 2];
    try {
      has_more = input.read_batch([&, key = set.key()](std::string_view line) {
        return batch.add(line, dedup::fingerprint(is_raw ? line : url_or_bytes(line, url), key));
      });
    } catch (const std::runtime_error&) {
      bad_input = std::current_exception();  // The lines before it still go out.
      has_more = false;
    }
    if (written.valid()) written.get();
    written = std::async(std::launch::async, [&set, &batch, keeps_state] {
      const std::string_view lines = batch.take_new(set);
      write_output(lines);
      if (keeps_state && !lines.empty()) sync_output();
      set.commit();
    });
  }
  if (written.valid()) written.get();
  set.save();
  if (bad_input) std::rethrow_exception(bad_input);
}

int run_dedup(const Arguments& arguments) {
  const bool is_raw = is_set(arguments, "raw");
  const Shares shares(memory_option(arguments, least_memory));
  const std::optional<std::filesystem::path> state = value_of(arguments, "state");
  LineStream input(values_of(arguments, "FILE"),
                   is_raw ? LineStream::Kind::bytes : LineStream::Kind::text, shares.longest_line,
                   ", which is a 64th of --memory");
  // Without a state there is nothing to save or remove, and a signal may simply end the process.
  const std::stop_token stop =
      state ? stop_on_signals(std::chrono::seconds(10)) : std::stop_token();
  try {
    dedup::StreamSet set(state, is_raw ? "bytes" : "URLs", shares.set);
    pass_new_lines(input, set, shares, is_raw, state.has_value(), stop);
  } catch (const std::invalid_argument& other_kind) {
    throw UsageError(fmt::format("{}: {} --raw, or give another --state", other_kind.what(),
                                 is_raw ? "leave out" : "add"));
  } catch (const dedup::Damage& damage) {
    throw std::runtime_error(
        fmt::format("{}: restore the state from a copy, or make a new one from the lines that it "
                    "has let through",
                    damage.what()));
  }
  return signal_exit_status();
}

}  // namespace

Command dedup_command() {
  return {"dedup",
          "Write each first occurrence of a URL or line, exactly and in order",
          "bloomcrawl dedup urls.txt > unique.txt",
          {{"FILE", "", "Files of lines [standard input]", Form::list},
           {"raw", "", "Compare bytes, and not URLs", Form::flag},
           {"state", "DIR", "Remember the lines across runs, in this folder"},
           {"memory", "SIZE", "Budget for the whole process", Form::value, "512M"}},
          run_dedup};
}

}  // namespace crawler::inline cli
