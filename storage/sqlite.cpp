#include "storage/sqlite.h"

#include <fmt/core.h>
#include <sqlite3.h>
#include <unicode/utf8.h>
#include <unistd.h>

#include <mutex>
#include <stdexcept>
#include <system_error>
#include <utility>

namespace storage {
namespace {

// SQLite takes a null pointer for NULL, and an empty view may hold one.
const char* start_of(std::string_view text) {
  return text.empty() ? "" : text.data();
}

// The text with U+FFFD for each ill-formed sequence. Nothing if it is valid UTF-8.
std::optional<std::string> repaired_utf8(std::string_view text) {
  const auto* bytes = reinterpret_cast<const uint8_t*>(text.data());
  uint8_t all_bits = 0;
  for (size_t i = 0; i < text.size(); ++i) all_bits |= bytes[i];
  if (U8_IS_SINGLE(all_bits)) return std::nullopt;

  std::string repaired;
  for (size_t next = 0; next < text.size();) {
    const size_t start = next;
    UChar32 character = 0;
    U8_NEXT(bytes, next, text.size(), character);
    repaired += character < 0 ? "\uFFFD" : text.substr(start, next - start);
  }
  return repaired == text ? std::nullopt : std::optional(std::move(repaired));
}

// Readers and the writer meet in the -wal and -shm files, and a reader makes them if they are gone.
bool can_share_log(const std::filesystem::path& database) {
  std::error_code missing;
  const std::filesystem::path file = std::filesystem::canonical(database, missing);
  if (missing) return true;  // Opening it will say so.
  const auto exists = [&](const char* suffix) {
    return ::access((file.string() + suffix).c_str(), F_OK) == 0;
  };
  return (exists("-wal") && exists("-shm")) ||
         (::access(file.c_str(), W_OK) == 0 && ::access(file.parent_path().c_str(), W_OK) == 0);
}

std::string file_uri(const std::filesystem::path& path) {
  std::string uri = "file:";
  for (const char c : path.string()) {
    uri += c == '%' || c == '?' || c == '#' ? fmt::format("%{:02X}", int{c}) : std::string(1, c);
  }
  return uri;
}

}  // namespace

Query::~Query() {
  sqlite3_reset(statement_);
}

bool Query::next() {
  read_ = 0;
  const int status = sqlite3_step(statement_);
  if (status != SQLITE_ROW && status != SQLITE_DONE) connection_.fail();
  if (status == SQLITE_DONE) connection_.require_unchanged();
  return status == SQLITE_ROW;
}

std::string_view Query::text(int column) const {
  const auto* bytes = static_cast<const char*>(sqlite3_column_blob(statement_, column));
  return {bytes, static_cast<size_t>(sqlite3_column_bytes(statement_, column))};
}

int64_t Query::integer(int column) const {
  return sqlite3_column_int64(statement_, column);
}

void Query::bind_one(std::string_view text) {
  const std::optional<std::string> repaired = repaired_utf8(text);
  if (repaired) text = *repaired;
  sqlite3_bind_text64(statement_, ++bound_, start_of(text), text.size(),
                      repaired ? SQLITE_TRANSIENT : SQLITE_STATIC, SQLITE_UTF8);
}

void Query::bind_one(OrNull value) {
  if (value.text.empty()) {
    sqlite3_bind_null(statement_, ++bound_);
  } else {
    bind_one(value.text);
  }
}

void Query::bind_one(Verbatim value) {
  if (repaired_utf8(value.bytes)) {
    bind_one(Blob{value.bytes});
  } else {
    bind_one(OrNull{value.bytes});
  }
}

void Query::bind_one(Blob value) {
  sqlite3_bind_blob64(statement_, ++bound_, start_of(value.bytes), value.bytes.size(),
                      SQLITE_STATIC);
}

void Query::bind_integer(int64_t value) {
  sqlite3_bind_int64(statement_, ++bound_, value);
}

Connection::Connection(const std::filesystem::path& path, Access access)
    : path_(path), handle_(nullptr, sqlite3_close) {
  static std::once_flag configured;
  // Memory statistics put a global lock around every allocation.
  std::call_once(configured, [] { sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0); });

  if (access == Access::read && !can_share_log(path)) {
    open_without_locks();
    return;
  }
  int flags = access == Access::read ? SQLITE_OPEN_READONLY : SQLITE_OPEN_READWRITE;
  if (access == Access::create) flags |= SQLITE_OPEN_CREATE;
  // An absolute path is never taken for a "file:" URI.
  open(path.empty() ? "" : std::filesystem::absolute(path).string(), flags);
}

void Connection::open(const std::string& name, int flags) {
  sqlite3* opened = nullptr;
  const int status = sqlite3_open_v2(name.c_str(), &opened, flags | SQLITE_OPEN_NOMUTEX, nullptr);
  handle_.reset(opened);
  if (status != SQLITE_OK) fail();
  sqlite3_busy_timeout(opened, 10'000);
  // With the log's files left in place, other programs can read a job on read-only media.
  int keep = 1;
  sqlite3_file_control(opened, "main", SQLITE_FCNTL_PERSIST_WAL, &keep);
}

// No writer has the database open, or both of the log's files would be there.
void Connection::open_without_locks() {
  const std::filesystem::path file = std::filesystem::canonical(path_);
  unlocked_version_ = std::filesystem::last_write_time(file);
  // An immutable database is read without its log, which after a crash holds the last commits.
  const bool has_log = std::filesystem::exists(file.string() + "-wal");
  open(file_uri(file) + (has_log ? "?vfs=unix-none" : "?immutable=1"),
       SQLITE_OPEN_READONLY | SQLITE_OPEN_URI);
  sqlite3_db_config(handle_.get(), SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, nullptr);
  // In this mode the log's index is kept in memory, and not in the -shm file.
  script("PRAGMA locking_mode = EXCLUSIVE");
}

void Connection::require_unchanged() const {
  if (unlocked_version_ && std::filesystem::last_write_time(path_) != *unlocked_version_) {
    throw std::runtime_error(path_.string() + " changed while it was being read: try again");
  }
}

// The cache's size also sets that of SQLite's merge sort, which takes up to twice it while its
// buffer grows.
Connection::Connection(size_t memory, const std::string& schema) : Connection("", Access::create) {
  script(fmt::format("PRAGMA journal_mode = OFF; PRAGMA cache_size = -{}; {}; BEGIN;",
                     memory / 4 / 1024, schema));
}

Connection::~Connection() {
  for (const auto& [sql, statement] : statements_) sqlite3_finalize(statement);
}

void Connection::script(const std::string& sql) {
  if (sqlite3_exec(handle_.get(), expanded(sql).c_str(), nullptr, nullptr, nullptr) != SQLITE_OK)
    fail();
}

void Connection::define(const char* name, bool (*test)(int)) {
  const auto call = [](sqlite3_context* context, int /*count*/, sqlite3_value** values) {
    const auto function = reinterpret_cast<bool (*)(int)>(sqlite3_user_data(context));
    sqlite3_result_int(context, function(sqlite3_value_int(values[0])) ? 1 : 0);
  };
  if (sqlite3_create_function(handle_.get(), name, 1, SQLITE_UTF8 | SQLITE_DETERMINISTIC,
                              reinterpret_cast<void*>(test), call, nullptr, nullptr) != SQLITE_OK) {
    fail();
  }
}

void Connection::roll_back() noexcept {
  sqlite3_exec(handle_.get(), "ROLLBACK", nullptr, nullptr, nullptr);
}

void Connection::on_schema_change(std::function<void()> renew) {
  schema_version_ = number("PRAGMA schema_version");
  renew_ = std::move(renew);
}

sqlite3_stmt* Connection::prepared(const char* sql) {
  if (std::function<void()> renew = std::exchange(renew_, nullptr)) {
    if (number("PRAGMA schema_version") == schema_version_) {
      renew_ = std::move(renew);
    } else {
      // No query is under way, since it would still see the old schema.
      for (const auto& [text, statement] : std::exchange(statements_, {}))
        sqlite3_finalize(statement);
      script("PRAGMA temp_store = FILE");  // Any change of it drops all that is temporary.
      renew();
    }
  }
  sqlite3_stmt*& statement = statements_[sql];
  if (statement == nullptr &&
      sqlite3_prepare_v3(handle_.get(), expanded(sql).c_str(), -1, SQLITE_PREPARE_PERSISTENT,
                         &statement, nullptr) != SQLITE_OK) {
    fail();
  }
  return statement;
}

std::string Connection::expanded(std::string_view sql) const {
  std::string text;
  while (macros_ != nullptr && sql.contains('$')) {
    const size_t start = sql.find('$') + 1;
    const std::string_view name =
        sql.substr(start, sql.find_first_not_of("abcdefghijklmnopqrstuvwxyz_", start) - start);
    text.append(sql.substr(0, start - 1)).append(macros_->at(std::string(name)));
    sql.remove_prefix(start + name.size());
  }
  return text.append(sql);
}

int64_t Connection::changes() const {
  return sqlite3_changes64(handle_.get());
}

void Connection::fail() const {
  std::string message = fmt::format("{}: {}", path_.empty() ? "a temporary file" : path_.string(),
                                    sqlite3_errmsg(handle_.get()));
  if (const int error = sqlite3_system_errno(handle_.get()); error != 0) {
    message += fmt::format(" ({})", std::generic_category().message(error));
  }
  throw std::runtime_error(message);
}

}  // namespace storage
