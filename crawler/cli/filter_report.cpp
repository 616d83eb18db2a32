// The commands that describe a filter: one that might be made, or one that is stored.
#include <fmt/format.h>

#include <cmath>

#include <nlohmann/json.hpp>
#include "crawler/cli/filter_options.h"
#include "crawler/cli/line_stream.h"
#include "crawler/console/figures.h"
#include "crawler/read/json_line.h"
#include "dedup/approximate_set.h"
#include "dedup/seen_set.h"
#include "dedup/snapshot.h"
#include "storage/job_folder.h"

namespace crawler::inline cli {
namespace {

namespace fs = std::filesystem;

// A std::unordered_set<std::string> of 74-byte URLs: the text, the node and the bucket.
constexpr uint64_t hash_set_bytes_per_url = 169;

// Named numbers and truths, a line each or as one JSON object.
class Report {
 public:
  template <class Value>
  void add(std::string name, const Value& value, const std::string& remark = "") {
    std::string figure;
    if constexpr (std::is_floating_point_v<Value>) {
      figure = fmt::format("{:.4g}", value);
    } else {
      figure = fmt::format("{}", value);
    }
    text_ += remark.empty() ? fmt::format("{:<17} {}\n", name, figure)
                            : fmt::format("{:<17} {:<14} {}\n", name, figure, remark);
    std::ranges::replace(name, ' ', '_');
    object_[name] = value;
  }
  void add_bytes(std::string name, uint64_t bytes, const std::string& remark = "") {
    add(std::move(name), bytes, format_size(bytes) + remark);
  }

  void write(const Arguments& arguments) const {
    write_output(is_set(arguments, "json") ? json_line(object_) + "\n" : text_);
  }

 private:
  std::string text_;
  Json object_;
};

int plan(const Arguments& arguments) {
  dedup::FilterSpec spec = filter_spec(arguments);
  const uint64_t growing_bytes = dedup::plan_layer(spec, 0).bytes();
  const bool may_grow = std::exchange(spec.expansion, 0) != 0;
  const dedup::LayerPlan layer = dedup::plan_layer(spec, 0);
  const auto capacity = static_cast<double>(spec.capacity);
  const auto bits = static_cast<double>(8 * layer.bytes());
  const dedup::Textbook textbook = dedup::textbook_filter(capacity, spec.error_rate);

  Report report;
  report.add("capacity", spec.capacity);
  report.add("error rate", spec.error_rate);
  report.add("bits", 8 * layer.bytes(),
             fmt::format("{:.1f} an item, {:.2f} times the textbook's", bits / capacity,
                         bits / textbook.bits));
  report.add("probes", layer.lines * layer.probes,
             "in " + format_count(static_cast<int64_t>(layer.lines), "cache line"));
  report.add_bytes("bytes", layer.bytes(), ", with --no-grow");
  report.add("estimated error", layer.error(capacity), "at capacity");
  if (may_grow) report.add_bytes("bytes if growing", growing_bytes, ", up to the capacity");
  report.add("textbook bits", static_cast<uint64_t>(std::ceil(textbook.bits)),
             "m = -n ln p / (ln 2)^2");
  report.add("textbook probes", std::max<int64_t>(std::llround(textbook.probes), 1),
             fmt::format("k = (m/n) ln 2 = {:.2f}", textbook.probes));
  report.add_bytes("textbook bytes", static_cast<uint64_t>(std::ceil(textbook.bits / 8)));
  report.add_bytes("hash set bytes", hash_set_bytes_per_url * spec.capacity,
                   ", for URLs of 74 bytes");
  report.write(arguments);
  return 0;
}

Report describe_filter(const dedup::ScalableFilter& filter) {
  const dedup::FilterFacts facts = filter.facts();
  Report report;
  report.add("items", facts.items);
  report.add("capacity", facts.capacity);
  report.add("fill", filter.fill(), "of the bits are set");
  report.add("layers", facts.layers);
  report.add("estimated error", filter.estimated_error());
  report.add("error rate", filter.spec().error_rate, "was asked for");
  report.add_bytes("bytes", facts.bytes);
  report.add("grows", filter.spec().expansion != 0);
  return report;
}

Report describe_snapshot(const fs::path& path) {
  const dedup::Snapshot snapshot = dedup::read_snapshot(path, std::nullopt, UINT64_MAX);
  uint64_t blocks = 0;
  uint64_t bits_set = 0;
  double error = 0;
  for (const auto& [keys, filter] : snapshot.shards) {
    if (filter.blocks() == 0) continue;
    blocks += filter.blocks();
    bits_set += filter.bits_set();
    error += dedup::BloomFilter::expected_error(
        static_cast<double>(keys) / static_cast<double>(filter.blocks()), filter.probes());
  }
  const uint64_t bytes = blocks * dedup::BloomFilter::block_bytes;
  Report report;
  report.add("items", snapshot.watermark, "in the snapshot of an exact seen set");
  if (blocks > 0) {
    report.add("capacity", blocks * dedup::keys_per_block, "before the filter is rebuilt larger");
    report.add("fill", static_cast<double>(bits_set) / static_cast<double>(8 * bytes),
               "of the bits are set");
    report.add("layers", 1);
    report.add("estimated error", error / static_cast<double>(snapshot.shards.size()),
               "each costs a read from disk, and loses nothing");
  }
  report.add_bytes("bytes", bytes,
                   blocks > 0 ? "" : ": the filter is left out, and is rebuilt from the runs");
  report.add("shards", snapshot.shards.size());
  report.add("runs", snapshot.runs.size());
  return report;
}

// A folder stands for its snapshot.
fs::path file_of(fs::path path) {
  if (!fs::is_directory(path)) return path;
  if (const storage::JobFolder job(path); job.holds_job()) path = job.seen();
  for (const fs::path& file :
       {dedup::snapshot_path(path), dedup::approximate_snapshot_path(path)}) {
    if (fs::exists(file)) return file;
  }
  throw std::runtime_error(path.string() + " is a folder with no snapshot in it");
}

int info(const Arguments& arguments) {
  const fs::path path = file_of(required_value(arguments, "FILE"));
  const bool is_snapshot = fs::exists(path) && dedup::is_snapshot(path);
  (is_snapshot ? describe_snapshot(path) : describe_filter(open_filter(path).filter()))
      .write(arguments);
  return 0;
}

}  // namespace

Command filter_plan_command() {
  return {"plan",
          "Show the size of a filter, beside the textbook's and a hash set's",
          "bloomcrawl filter plan --capacity 1e9 --error-rate 0.001",
          {capacity_option, error_rate_option, no_grow_option, json_option},
          plan};
}

Command filter_info_command() {
  return {
      "info",
      "Describe a filter, or a job's snapshot",
      "bloomcrawl filter info seen.bloom",
      {{"FILE", "", "A filter's file, a snapshot, a job folder or a --state folder"}, json_option},
      info};
}

}  // namespace crawler::inline cli
