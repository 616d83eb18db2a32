#include "storage/warc_writer.h"

#include <fmt/core.h>

#include <set>
#include <stdexcept>
#include <utility>

#include <ranges>
#include "storage/set_aside.h"
#include "storage/warc_encoder.h"

namespace storage {
namespace fs = std::filesystem;

void require_committed_length(const fs::path& folder, const WarcRow& warc) {
  const fs::path path = folder / warc.name;
  if (!fs::exists(path)) {
    throw std::runtime_error(
        fmt::format("{} is missing, and holds committed pages: put it back", path.string()));
  }
  if (const uint64_t length = fs::file_size(path); length < warc.length) {
    throw std::runtime_error(
        fmt::format("{} is shorter than committed ({} bytes of {}): restore it from a copy",
                    path.string(), length, warc.length));
  }
}

WarcWriter::WarcWriter(Options options, const std::vector<WarcRow>& committed)
    : options_(std::move(options)), warcinfo_space_(options_.folder, Spool::most_in_memory) {
  std::set<std::string> named;
  for (const WarcRow& warc : committed) {
    require_committed_length(options_.folder, warc);
    named.insert(warc.name);
  }
  std::vector<fs::path> uncommitted;
  for (const fs::directory_entry& entry : fs::directory_iterator(options_.folder)) {
    const std::string name = entry.path().filename();
    if (name.starts_with(options_.prefix) && name.ends_with(".warc.gz") && !named.contains(name)) {
      uncommitted.push_back(entry.path());
    }
  }
  if (!uncommitted.empty() && !options_.follows_crash) {
    throw std::runtime_error(fmt::format(
        "the database does not know {}, and so is older than it: put the newer database back, or "
        "move that file out of the job",
        uncommitted[0].string()));
  }
  for (const fs::path& path : uncommitted) bytes_set_aside_ += set_aside_after(path, 0);
  for (const WarcRow& warc : committed)
    bytes_set_aside_ += set_aside_after(options_.folder / warc.name, warc.length);
  // Each run starts a file of its own, whose warcinfo holds that run's settings.
  if (!committed.empty()) current_.id = committed.back().id;
}

std::vector<WarcRow> WarcWriter::place(Batch& batch) {
  for (Spool& records : batch.other_records) place(std::exchange(records, {}));
  for (Page& page : batch.pages) {
    if (page.records.size() > 0) page.result.place = place(std::exchange(page.records, {}));
  }
  return placed_ | std::views::transform(&Appendix::file) | std::ranges::to<std::vector>();
}

WarcPlace WarcWriter::place(Spool records) {
  const auto add = [this](Spool more) {
    if (placed_.empty() || placed_.back().file.id != current_.id)
      placed_.push_back({current_, current_.length});
    placed_.back().file.length = current_.length += more.size();
    placed_.back().records.push_back(std::move(more));
  };
  if (current_.name.empty() || current_.length >= options_.file_size) {
    const int64_t id = current_.id + 1;
    current_ = {id, fmt::format("{}-{:05}.warc.gz", options_.prefix, id), 0};
    Spool warcinfo(warcinfo_space_);
    WarcEncoder().encode_warcinfo(current_.name, options_.warcinfo, warcinfo);
    add(std::move(warcinfo));
  }
  const WarcPlace where{current_.id, current_.length, records.size()};
  add(std::move(records));
  return where;
}

void WarcWriter::write() {
  for (Appendix& appendix : std::exchange(placed_, {})) write(appendix);
}

void WarcWriter::write(Appendix& appendix) {
  if (appendix.offset == 0) {
    file_ = File::create(options_.folder / appendix.file.name);
    sync_folder(options_.folder);
  }
  const auto put = [&](std::string_view bytes) {
    file_->write_at(appendix.offset, bytes);
    appendix.offset += bytes.size();
  };
  constexpr size_t buffer_size = 256 << 10;
  for (Spool& records : appendix.records) {
    // Each gives its memory back as soon as it is copied.
    std::exchange(records, {}).read([&](std::string_view bytes) {
      if (buffer_.size() + bytes.size() > buffer_size) {
        put(buffer_);
        buffer_.clear();
      }
      if (bytes.size() < buffer_size) {
        buffer_ += bytes;
      } else {
        put(bytes);
      }
      return true;
    });
  }
  put(buffer_);
  buffer_.clear();
  file_->sync();
}

}  // namespace storage
