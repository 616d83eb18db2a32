#include "storage/warc_writer.h"

#include <fmt/core.h>

#include <set>
#include <stdexcept>
#include <utility>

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
    : options_(std::move(options)) {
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

std::vector<WarcRow> WarcWriter::write(Batch& batch) {
  for (const Spool& records : batch.other_records) append(records);
  for (Page& page : batch.pages) {
    if (page.records.size() > 0) page.result.place = append(std::exchange(page.records, {}));
  }
  sync();
  return std::exchange(changed_, {});
}

WarcPlace WarcWriter::append(const Spool& records) {
  if (!file_ || current_.length >= options_.file_size) open_next_file();
  const WarcPlace place{current_.id, current_.length, records.size()};
  buffer(records);
  return place;
}

void WarcWriter::buffer(const Spool& records) {
  constexpr size_t buffer_size = 256 << 10;
  records.read([&](std::string_view bytes) {
    if (buffer_.size() + bytes.size() > buffer_size) flush();
    if (bytes.size() < buffer_size) {
      buffer_ += bytes;
    } else {
      file_->write_at(written_, bytes);
      written_ += bytes.size();
    }
    return true;
  });
  current_.length += records.size();
}

void WarcWriter::open_next_file() {
  sync();
  const int64_t id = current_.id + 1;
  current_ = {id, fmt::format("{}-{:05}.warc.gz", options_.prefix, id), 0};
  file_ = File::create(options_.folder / current_.name);
  written_ = synced_ = 0;
  sync_folder(options_.folder);

  SpoolSpace space(options_.folder, Spool::most_in_memory);
  Spool warcinfo(space);
  WarcEncoder().encode_warcinfo(current_.name, options_.warcinfo, warcinfo);
  buffer(warcinfo);
}

void WarcWriter::flush() {
  file_->write_at(written_, buffer_);
  written_ += buffer_.size();
  buffer_.clear();
}

void WarcWriter::sync() {
  if (synced_ == current_.length) return;
  flush();
  file_->sync();
  synced_ = current_.length;
  changed_.push_back(current_);
}

}  // namespace storage
