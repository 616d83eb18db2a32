// Streams the entries of a list file, whatever its compression, charset and layout.
#pragma once

#include <filesystem>

#include "crawler/lists/list_layout.h"
#include "crawler/lists/lists.h"

namespace crawler::inline lists {

// `is_entry` is asked about the first lines to find the layout, and must have no effect. Then
// `take` gets each entry once, and returns false for a bad one. `column` is as for detect_layout().
ListProblems read_list_file(const std::filesystem::path& path, std::string_view column,
                            const EntryTest& is_entry, const EntryTest& take);

}  // namespace crawler::inline lists
