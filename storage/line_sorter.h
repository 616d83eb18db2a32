// Sorts any number of lines bytewise in bounded memory. What does not fit goes to nameless files in
// the temporary folder.
#pragma once

#include <functional>

#include "storage/sqlite.h"

namespace storage {

class LineSorter {
 public:
  explicit LineSorter(size_t memory);

  void add(std::string_view line);
  void for_each(const std::function<void(std::string_view)>& take);

 private:
  Connection connection_;
};

}  // namespace storage
