// An INSERT that takes many rows at a step, which keeps SQLite's cursor open between them.
#pragma once

#include <fmt/core.h>

#include <span>
#include <string>

#include "storage/sqlite.h"

namespace storage {

class BulkInsert {
 public:
  BulkInsert(std::string_view table, std::string_view row)
      // OR FAIL spares a statement journal: any failure rolls back the whole transaction anyway.
      : one_(fmt::format("INSERT OR FAIL INTO {} VALUES {}", table, row)), many_(one_) {
    for (size_t i = 1; i < rows_at_a_step; ++i) many_ += fmt::format(",{}", row);
  }

  template <class T, class Bind>
  void run(Connection& connection, std::span<const T> rows, Bind bind) const {
    while (!rows.empty()) {
      const size_t count = rows.size() >= rows_at_a_step ? rows_at_a_step : 1;
      Query insert = connection.query((count == 1 ? one_ : many_).c_str());
      for (const T& row : rows.first(count)) bind(insert, row);
      insert.next();
      rows = rows.subspan(count);
    }
  }

 private:
  static constexpr size_t rows_at_a_step = 32;
  std::string one_;
  std::string many_;
};

}  // namespace storage
