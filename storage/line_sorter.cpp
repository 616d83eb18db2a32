#include "storage/line_sorter.h"

namespace storage {

LineSorter::LineSorter(size_t memory) : connection_(memory, "CREATE TABLE lines(line BLOB)") {}

void LineSorter::add(std::string_view line) {
  connection_.run("INSERT INTO lines VALUES (?)", Blob{line});
}

void LineSorter::for_each(const std::function<void(std::string_view)>& take) {
  Query sorted = connection_.query("SELECT line FROM lines ORDER BY line");
  while (sorted.next()) take(sorted.text(0));
}

}  // namespace storage
