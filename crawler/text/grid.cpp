#include "crawler/text/grid.h"

#include <algorithm>
#include <charconv>

namespace crawler::inline text {
namespace {

constexpr size_t most_columns = 256;

bool is_header(const Node& cell) {
  return cell.name == "th" || cell["role"] == "columnheader";
}

bool is_cell(const Node& node) {
  const std::string_view role = node["role"];
  return node.is_named("td", "th") || role.ends_with("cell") || role.ends_with("header");
}

size_t span_of(const Node& cell, std::string_view attribute) {
  const std::string_view text = cell[attribute];
  size_t span = 1;
  std::from_chars(text.begin(), text.end(), span);
  return std::max<size_t>(span, 1);
}

// `covered` has, for each column, the rows that a cell from above still takes.
void add_row(const Document& document, NodeId row, std::vector<size_t>& covered, Grid& grid) {
  std::vector<NodeId> cells;
  document.for_each_child(row, [&](NodeId id) {
    if (!is_cell(document[id])) return;
    while (cells.size() < covered.size() && covered[cells.size()] > 0) cells.push_back(0);
    const size_t first = cells.size();
    // "colspan=100" means the whole row.
    const size_t room = grid.columns > first ? grid.columns - first : 8;
    cells.resize(first + std::min(span_of(document[id], "colspan"), room));
    cells[first] = id;
    covered.resize(std::max(covered.size(), cells.size()));
    std::fill_n(&covered[first], cells.size() - first, span_of(document[id], "rowspan"));
  });
  for (size_t& rows : covered) rows -= std::min<size_t>(rows, 1);
  grid.columns = std::max(grid.columns, cells.size());
  if (!cells.empty()) grid.rows.push_back(std::move(cells));
}

Grid grid_of_rows(const Document& document, NodeId table) {
  Grid grid;
  std::vector<size_t> covered;
  for (NodeId id = table + 1; id < document[table].end && grid.columns <= most_columns;) {
    const Node& node = document[id];
    const bool is_row = node.name == "tr" || node["role"] == "row";
    if (is_row) add_row(document, id, covered, grid);
    if (node.name == "caption") grid.caption = id;
    id = is_row || node.name == "caption" ? node.end : id + 1;
  }
  if (grid.rows.empty() || grid.columns > most_columns) return {};
  const Node& last = document[*std::max_element(grid.rows[0].begin(), grid.rows[0].end())];
  grid.has_header = is_header(last) || document[document[last.parent].parent].name == "thead";
  return grid;
}

// The cells are siblings, and the leading ones, whose class says header, tell the columns.
Grid grid_of_siblings(const Document& document, NodeId table) {
  std::vector<NodeId> cells;
  bool has_only_cells = true;
  document.for_each_child(table, [&](NodeId id) {
    const Node& node = document[id];
    if (node.name == "div") return cells.push_back(id);
    has_only_cells &=
        node.is_text() && node.text.find_first_not_of(" \t\r\n") == std::string_view::npos;
  });
  const auto body = std::ranges::find_if(cells, [&](NodeId id) {
    return document[id]["class"].find("header") == std::string_view::npos;
  });
  Grid grid{.columns = static_cast<size_t>(body - cells.begin()), .has_header = true};
  if (!has_only_cells || grid.columns < 2 || cells.size() % grid.columns != 0) return {};
  for (size_t i = 0; i < cells.size(); i += grid.columns) {
    grid.rows.emplace_back(cells.data() + i, cells.data() + i + grid.columns);
  }
  return grid;
}

}  // namespace

Grid grid_of(const Document& document, NodeId id) {
  const Node& node = document[id];
  const std::string_view role = node["role"];
  const bool has_rows = node.name == "table" || role == "table" || role == "grid";
  if (role == "presentation" || role == "none" ||
      (!has_rows &&
       (node.name != "div" || node["class"].find("table") == std::string_view::npos))) {
    return {};
  }
  if (document.any_below(id, [](const Node& inner) { return inner.name == "table"; })) return {};
  if (!has_rows) return grid_of_siblings(document, id);

  Grid grid = grid_of_rows(document, id);
  if (grid.has_header || grid.caption != 0) return grid;
  size_t breaks = 0;
  const bool holds_a_page = document.any_below(id, [&](const Node& inner) {
    breaks += inner.is_named("p", "br", "li") ? 1 : 0;
    return inner.is(Node::heading | Node::preformatted) ||
           breaks > 3 * grid.rows.size() * grid.columns;
  });
  return holds_a_page || grid.rows.size() < 2 || grid.columns < 2 ? Grid() : grid;
}

}  // namespace crawler::inline text
