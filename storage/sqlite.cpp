#include "storage/sqlite.h"

#include <fmt/core.h>
#include <sqlite3.h>

#include <mutex>
#include <stdexcept>
#include <system_error>

namespace storage {
namespace {

// SQLite takes a null pointer for NULL, and an empty view may hold one.
const char* start_of(std::string_view text) {
  return text.empty() ? "" : text.data();
}

}  // namespace

Query::~Query() {
  sqlite3_reset(statement_);
}

bool Query::next() {
  const int status = sqlite3_step(statement_);
  if (status != SQLITE_ROW && status != SQLITE_DONE) connection_.fail();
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
  sqlite3_bind_text64(statement_, ++bound_, start_of(text), text.size(), SQLITE_STATIC,
                      SQLITE_UTF8);
}

void Query::bind_one(OrNull value) {
  if (value.text.empty()) {
    sqlite3_bind_null(statement_, ++bound_);
  } else {
    bind_one(value.text);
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

  int flags = SQLITE_OPEN_NOMUTEX;
  flags |= access == Access::read ? SQLITE_OPEN_READONLY : SQLITE_OPEN_READWRITE;
  if (access == Access::create) flags |= SQLITE_OPEN_CREATE;
  sqlite3* opened = nullptr;
  // An absolute path is never taken for a "file:" URI.
  const int status = sqlite3_open_v2(path.empty() ? "" : std::filesystem::absolute(path).c_str(),
                                     &opened, flags, nullptr);
  handle_.reset(opened);
  if (status != SQLITE_OK) fail();
  sqlite3_busy_timeout(opened, 10'000);
  // With the log's files left in place, a job on read-only media can still be read.
  int keep = 1;
  sqlite3_file_control(opened, "main", SQLITE_FCNTL_PERSIST_WAL, &keep);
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
  if (sqlite3_exec(handle_.get(), sql.c_str(), nullptr, nullptr, nullptr) != SQLITE_OK) fail();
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

sqlite3_stmt* Connection::prepared(const char* sql) {
  sqlite3_stmt*& statement = statements_[sql];
  if (statement == nullptr && sqlite3_prepare_v3(handle_.get(), sql, -1, SQLITE_PREPARE_PERSISTENT,
                                                 &statement, nullptr) != SQLITE_OK) {
    fail();
  }
  return statement;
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
