// The cells of a table of data, as opposed to one that lays out a page.
#pragma once

#include <vector>

#include "crawler/text/document.h"

namespace crawler::inline text {

struct Grid {
  // 0 where a cell from the left or from above reaches over.
  std::vector<std::vector<NodeId>> rows;
  size_t columns = 0;
  bool has_header = false;  // in the first row
  NodeId caption = 0;
};

// For a `table`, an element with that role, or one that CSS makes a table of. Without rows if the
// node is none of these, or if what it holds would not fit in cells of one line.
Grid grid_of(const Document& document, NodeId id);

}  // namespace crawler::inline text
