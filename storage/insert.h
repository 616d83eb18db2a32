// Writes rows into a table by their columns' names: see column_names().
#pragma once

#include <fmt/core.h>

#include <algorithm>
#include <span>
#include <string>

#include "storage/sqlite.h"

namespace storage {

// "?,?,?" for three names.
inline std::string parameters_for(std::string_view names) {
  std::string parameters = "?";
  for (auto commas = std::ranges::count(names, ','); commas > 0; --commas) parameters += ",?";
  return parameters;
}

// Many rows go in at one step, which keeps SQLite's cursor open between them.
template <class R>
void insert(Connection& connection, std::span<const R> rows) {
  constexpr size_t rows_at_a_step = 32;
  static const std::string values = "(" + parameters_for(column_names<R>()) + ")";
  // OR FAIL spares a statement journal: any failure rolls back the whole transaction anyway.
  static const std::string one =
      fmt::format("INSERT OR FAIL INTO {}({}) VALUES {}", R::table, column_names<R>(), values);
  static const std::string many = [] {
    std::string sql = one;
    for (size_t i = 1; i < rows_at_a_step; ++i) sql += "," + values;
    return sql;
  }();
  while (!rows.empty()) {
    const size_t count = rows.size() >= rows_at_a_step ? rows_at_a_step : 1;
    Query query = connection.query((count == 1 ? one : many).c_str());
    for (const R& row : rows.first(count)) query.bind_row(row);
    query.next();
    rows = rows.subspan(count);
  }
}

// Takes the place of any row with the same key.
template <class R>
void replace(Connection& connection, const R& row) {
  static const std::string sql = fmt::format("REPLACE INTO {}({}) VALUES ({})", R::table,
                                             column_names<R>(), parameters_for(column_names<R>()));
  connection.query(sql.c_str()).bind_row(row).next();
}

}  // namespace storage
