// SQLite in RAII types. A connection and its statements belong to one thread at a time.
// Every failure throws std::runtime_error naming the file.
#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <unordered_map>

struct sqlite3;
struct sqlite3_stmt;

namespace storage {

class Connection;

// Stored as NULL when it is empty.
struct OrNull {
  std::string_view text;
};
// Bytes that must come back as they are, such as an ETag. Stored as text if they are UTF-8, as a
// blob if they are not, and as NULL when empty.
struct Verbatim {
  std::string_view bytes;
};
struct Blob {
  std::string_view bytes;
};

// A row type maps its members to columns in one function, from which statements take the names,
// and which binds and reads them in the same order:
//
//   void columns(this auto& row, auto column) { column("id", row.id); column("url", row.url); }
//
// A string is stored as OrNull, or as Verbatim if `verbatim` follows it.
inline constexpr bool verbatim = true;

// "r.id, r.url" for the prefix "r.".
template <class R>
std::string column_names(std::string_view prefix = "") {
  std::string names;
  R row;
  row.columns([&](std::string_view name, const auto&...) {
    names.append(names.empty() ? "" : ", ").append(prefix).append(name);
  });
  return names;
}

// One run of a prepared statement. Bound text must outlive it; text read from it lasts until
// next(). Other programs fail on text that is not UTF-8, so ill-formed bytes are bound as U+FFFD.
class Query {
 public:
  Query(const Query&) = delete;
  Query& operator=(const Query&) = delete;
  ~Query();

  // Binds the next parameters, in order.
  template <class... Values>
  Query& bind(const Values&... values) {
    (bind_one(values), ...);
    return *this;
  }

  template <class R>
  Query& bind_row(const R& row) {
    row.columns([this]<class T>(std::string_view, const T& value, bool is_verbatim = false) {
      if constexpr (std::is_same_v<T, std::string>) {
        is_verbatim ? bind_one(Verbatim{value}) : bind_one(OrNull{value});
      } else {
        bind_one(value);
      }
    });
    return *this;
  }

  // Moves to the next row. False when there is none.
  bool next();

  template <class T = int64_t>
  T number(int column) const {
    return static_cast<T>(integer(column));
  }
  std::string_view text(int column) const;

  // Reads the row's next columns, in order.
  template <class... Values>
  void read(Values&... values) {
    (read_one(values), ...);
  }
  template <class R>
  R read_row() {
    R row;
    row.columns([this](std::string_view, auto& value, auto...) { this->read_one(value); });
    return row;
  }

 private:
  friend class Connection;
  template <class... Values>
  Query(const Connection& connection, sqlite3_stmt* statement, const Values&... values)
      : connection_(connection), statement_(statement) {
    bind(values...);
  }

  template <class T>
    requires std::is_integral_v<T> || std::is_enum_v<T>
  void bind_one(T value) {
    bind_integer(static_cast<int64_t>(value));
  }
  template <class Period>
  void bind_one(std::chrono::duration<int64_t, Period> time) {
    bind_integer(time.count());
  }
  template <class Duration>
  void bind_one(std::chrono::sys_time<Duration> time) {
    bind_one(time.time_since_epoch());
  }
  void bind_one(std::string_view text);
  void bind_one(OrNull value);
  void bind_one(Verbatim value);
  void bind_one(Blob value);
  void bind_integer(int64_t value);
  int64_t integer(int column) const;

  template <class T>
  void read_one(T& value) {
    value = number<T>(read_++);
  }
  template <class Duration>
  void read_one(std::chrono::sys_time<Duration>& time) {
    time = std::chrono::sys_time<Duration>(number<Duration>(read_++));
  }
  void read_one(std::string& value) { value = text(read_++); }

  const Connection& connection_;
  sqlite3_stmt* statement_;
  int bound_ = 0;
  int read_ = 0;
};

class Connection {
 public:
  enum class Access { read, write, create };

  // Reading needs no right to write the file or its folder.
  Connection(const std::filesystem::path& path, Access access);
  // A database without a name, for what outgrows `memory` bytes. It is one open transaction.
  Connection(size_t memory, const std::string& schema);
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  ~Connection();

  // `sql` is a constant: its address finds the statement that was prepared from it before.
  template <class... Values>
  Query query(const char* sql, const Values&... values) {
    return Query(*this, prepared(sql), values...);
  }

  // Runs a statement that gives no rows, and returns how many it changed.
  template <class... Values>
  int64_t run(const char* sql, const Values&... values) {
    query(sql, values...).next();
    return changes();
  }

  // The first column of the first row, or 0 if there is none.
  template <class... Values>
  int64_t number(const char* sql, const Values&... values) {
    Query found = query(sql, values...);
    return found.next() ? found.number(0) : 0;
  }

  // Runs any number of statements, without keeping them.
  void script(const std::string& sql);

  // In statements and scripts, "$name" then stands for the text of that name.
  using Macros = std::map<std::string, std::string, std::less<>>;
  void define(const Macros& macros) { macros_ = &macros; }
  // Lets statements call a test of one integer.
  void define(const char* name, bool (*test)(int));

  // Once another connection has changed the schema, the next query first drops this one's temporary
  // tables and views, and calls `renew`.
  void on_schema_change(std::function<void()> renew);

  // Undoes the open transaction, if a failure has not already done so.
  void roll_back() noexcept;

 private:
  friend class Query;
  sqlite3_stmt* prepared(const char* sql);
  std::string expanded(std::string_view sql) const;
  int64_t changes() const;
  void open(const std::string& name, int flags);
  void open_without_locks();
  void require_unchanged() const;
  [[noreturn]] void fail() const;

  std::filesystem::path path_;
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> handle_;
  std::unordered_map<const char*, sqlite3_stmt*> statements_;
  const Macros* macros_ = nullptr;
  std::function<void()> renew_;
  int64_t schema_version_ = 0;
  // Set if the file is read without locks: the time of its last change.
  std::optional<std::filesystem::file_time_type> unlocked_version_;
};

}  // namespace storage
