// The commands that make a filter file, add to it and ask it.
#include <fmt/core.h>

#include <future>

#include "crawler/cli/command.h"
#include "crawler/cli/filter_options.h"
#include "crawler/cli/line_stream.h"
#include "crawler/cli/signals.h"
#include "crawler/console/figures.h"
#include "crawler/serve/filter_store.h"

namespace crawler::inline cli {
namespace {

namespace fs = std::filesystem;

// The items of a command, a batch at a time: its arguments, or else the lines of standard input.
class Items {
 public:
  Items(const Arguments& arguments, uint64_t key)
      : typed_(values_of(arguments, "ITEM")), key_(key), is_raw_(is_set(arguments, "raw")) {}

  // False if this is the last batch.
  bool next(std::vector<dedup::Fingerprint>& keys) {
    keys.clear();
    for (const std::string& item : typed_) keys.push_back(dedup::fingerprint(item, key_));
    return typed_.empty() && input_.read_batch([&](std::string_view line) {
      keys.push_back(dedup::fingerprint(
          is_raw_ ? line.substr(0, line.size() - 1) : without_ending(line), key_));
      return keys.size() < 32 << 10;
    });
  }

 private:
  std::vector<std::string> typed_;
  uint64_t key_;
  bool is_raw_;
  LineStream input_{{}, is_raw_ ? LineStream::Kind::bytes : LineStream::Kind::text, 64 << 20, ""};
};

void write_answers(std::span<const uint8_t> answers) {
  std::string lines(2 * answers.size(), '\n');
  for (size_t i = 0; i < answers.size(); ++i) lines[2 * i] = answers[i] != 0 ? '1' : '0';
  write_output(lines);
}

int reserve(const Arguments& arguments) {
  const std::string path = required_value(arguments, "FILE");
  const dedup::FilterSpec spec = filter_spec(arguments);
  if (const uint64_t bytes = dedup::plan_layer(spec, 0).bytes(); bytes > machine_memory()) {
    throw UsageError(fmt::format("that filter would take {}, and this machine has {} of memory",
                                 format_size(bytes), format_size(machine_memory())));
  }
  if (!dedup::FilterFile::create(path, spec)) {
    throw std::runtime_error(path + " exists, and is left as it is");
  }
  return 0;
}

void refuse_if_owned(const fs::path& path) {
  const fs::path folder = fs::canonical(path).parent_path();
  if (FilterStore::is_served(folder)) {
    throw std::runtime_error(path.string() +
                             " is in use by `filter serve`: add through the server");
  }
  if (folder.filename() == "seen" && fs::exists(folder / "../crawl.db")) {
    throw std::runtime_error(path.string() +
                             " is a job's own filter, and adding to it would lose pages");
  }
}

std::string why_full(const dedup::ScalableFilter& filter) {
  if (filter.spec().expansion == 0) return "it was reserved with --no-grow";
  return filter.facts().layers == dedup::most_layers ? "it has the most layers that a filter can"
                                                     : "another layer would not fit in memory";
}

int add(const Arguments& arguments) {
  const std::string path = required_value(arguments, "FILE");
  dedup::FilterFile file = open_filter(path);
  refuse_if_owned(path);
  const std::stop_token stop = stop_on_signals(std::chrono::hours(1));
  Items items(arguments, file.filter().key());
  std::vector<dedup::Fingerprint> keys;
  std::vector<uint8_t> answers;
  // However the input or output fails, what was answered is saved.
  const auto saving_on_failure = [&](auto step) {
    try {
      return step();
    } catch (const std::runtime_error&) {
      file.save();
      throw;
    }
  };
  for (bool has_more = true; has_more;) {
    has_more = saving_on_failure([&] { return items.next(keys); }) && !stop.stop_requested();
    answers.resize(keys.size());
    answers.resize(file.add(keys, answers));
    const bool is_full = answers.size() < keys.size();
    if (!has_more || is_full || file.has_had_its_turn()) file.save();
    // A reader that is slow to take the answers must hold up neither a save nor a signal.
    std::future<void> written =
        std::async(std::launch::async, write_answers, std::span<const uint8_t>(answers));
    while (written.wait_for(std::chrono::milliseconds(100)) == std::future_status::timeout) {
      if (file.has_had_its_turn() || stop.stop_requested()) file.save();
      if (stop.stop_requested()) std::_Exit(signal_exit_status());
    }
    saving_on_failure([&] { written.get(); });
    if (is_full) {
      throw std::runtime_error(
          fmt::format("{} is full at {}, as {}. The items that have no answer were not added", path,
                      format_count(static_cast<int64_t>(file.filter().facts().items), "item"),
                      why_full(file.filter())));
    }
  }
  return signal_exit_status();
}

int exists(const Arguments& arguments) {
  dedup::FilterFile file = open_filter(required_value(arguments, "FILE"));
  Items items(arguments, file.filter().key());
  std::vector<dedup::Fingerprint> keys;
  std::vector<uint8_t> answers;
  for (bool has_more = true; has_more;) {
    has_more = items.next(keys);
    if (keys.empty()) continue;
    file.refresh();
    answers.resize(keys.size());
    file.filter().test(keys, answers);
    write_answers(answers);
  }
  return 0;
}

constexpr Parameter file_operand{"FILE", "", "The filter's file"};
constexpr Parameter raw_option{
    "raw", "", "Take all the bytes before each LF, and heed no CR or byte order mark", Form::flag};
constexpr Parameter items_operand{"ITEM", "", "Items [the lines of standard input]", Form::list};

}  // namespace

Command filter_command() {
  return {.name = "filter",
          .summary = "A stand-alone Bloom filter, in a file or behind the Redis protocol",
          .example = "bloomcrawl filter reserve seen.bloom --capacity 10M --error-rate 0.001",
          .commands = {filter_plan_command(),
                       {"reserve",
                        "Make an empty filter",
                        "bloomcrawl filter reserve seen.bloom --capacity 10M --error-rate 0.001",
                        {file_operand, capacity_option, error_rate_option, no_grow_option},
                        reserve},
                       {"add",
                        "Add items, and print 1 for each that is new, or 0",
                        "bloomcrawl filter add seen.bloom < urls.txt",
                        {file_operand, items_operand, raw_option},
                        add},
                       {"exists",
                        "Print 1 for each item that may be present, or 0",
                        "bloomcrawl filter exists seen.bloom https://example.com/",
                        {file_operand, items_operand, raw_option},
                        exists},
                       filter_info_command(),
                       filter_serve_command()}};
}

}  // namespace crawler::inline cli
