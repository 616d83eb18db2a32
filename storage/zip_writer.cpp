#include "storage/zip_writer.h"

#include <fmt/core.h>
#include <zip.h>

#include <new>
#include <system_error>
#include <tuple>

namespace storage {

// Shows our file to libzip as an empty archive. Given a path, libzip would write beside it under a
// random name, which a kill would leave behind.
class ZipWriter::Sink {
 public:
  explicit Sink(const File& file) : file_(file) { zip_error_init(&error_); }

  const std::filesystem::path& path() const { return file_.path(); }

  static zip_int64_t call(void* sink, void* data, zip_uint64_t size, zip_source_cmd_t command) {
    Sink& self = *static_cast<Sink*>(sink);
    try {
      return self.perform(command, data, size);
    } catch (const std::system_error& error) {
      zip_error_set(&self.error_, ZIP_ER_WRITE, error.code().value());
      return -1;
    }
  }

 private:
  zip_int64_t perform(zip_source_cmd_t command, void* data, zip_uint64_t size) {
    switch (command) {
      case ZIP_SOURCE_SUPPORTS:
        return ZIP_SOURCE_SUPPORTS_WRITABLE;
      case ZIP_SOURCE_WRITE:
        file_.write_at(position_, {static_cast<const char*>(data), size});
        position_ += size;
        return static_cast<zip_int64_t>(size);
      case ZIP_SOURCE_SEEK_WRITE: {
        const zip_int64_t position =
            zip_source_seek_compute_offset(position_, file_.size(), data, size, &error_);
        if (position < 0) return -1;
        position_ = static_cast<uint64_t>(position);
        return 0;
      }
      case ZIP_SOURCE_TELL_WRITE:
        return static_cast<zip_int64_t>(position_);
      case ZIP_SOURCE_ERROR:
        return zip_error_to_data(&error_, data, size);
      default:  // There is nothing to read, and the file's owner commits or discards it.
        return 0;
    }
  }

  const File& file_;
  uint64_t position_ = 0;
  zip_error_t error_{};
};

ZipWriter::ZipWriter(const File& file)
    : sink_(std::make_unique<Sink>(file)), archive_(nullptr, zip_discard) {
  zip_source_t* source = zip_source_function_create(Sink::call, sink_.get(), nullptr);
  if (source != nullptr) archive_.reset(zip_open_from_source(source, ZIP_TRUNCATE, nullptr));
  if (!archive_) {
    zip_source_free(source);
    throw std::bad_alloc();
  }
}

ZipWriter::~ZipWriter() = default;

void ZipWriter::fail() const {
  throw std::runtime_error(
      fmt::format("cannot write {}: {}", sink_->path().string(), zip_strerror(archive_.get())));
}

void ZipWriter::add(const std::string& name, const std::filesystem::path& file, uint64_t length) {
  zip_source_t* source =
      zip_source_file(archive_.get(), file.c_str(), 0, static_cast<zip_int64_t>(length));
  if (source == nullptr) fail();
  const zip_int64_t added = zip_file_add(archive_.get(), name.c_str(), source, ZIP_FL_ENC_UTF_8);
  if (added < 0) {
    zip_source_free(source);
    fail();
  }
  const auto index = static_cast<zip_uint64_t>(added);
  constexpr zip_uint32_t regular_and_readable = 0100644U << 16;
  if (zip_set_file_compression(archive_.get(), index, ZIP_CM_STORE, 0) != 0 ||
      zip_file_set_external_attributes(archive_.get(), index, 0, ZIP_OPSYS_UNIX,
                                       regular_and_readable) != 0) {
    fail();
  }
}

void ZipWriter::finish() {
  if (zip_close(archive_.get()) != 0) fail();
  std::ignore = archive_.release();  // Closing has freed it.
}

}  // namespace storage
