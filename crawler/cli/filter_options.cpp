#include "crawler/cli/filter_options.h"

#include <unistd.h>

#include "crawler/job/values.h"

namespace crawler::inline cli {

dedup::FilterSpec filter_spec(const Arguments& arguments) {
  dedup::FilterSpec spec{.capacity = parse_option(arguments, "capacity", parse_capacity),
                         .error_rate = parse_option(arguments, "error-rate", parse_error_rate)};
  if (is_set(arguments, "no-grow")) spec.expansion = 0;
  return spec;
}

uint64_t machine_memory() {
  return static_cast<uint64_t>(::sysconf(_SC_PHYS_PAGES) * ::sysconf(_SC_PAGESIZE));
}

dedup::FilterFile open_filter(const std::filesystem::path& path) {
  if (!std::filesystem::exists(path)) {
    throw std::runtime_error(path.string() +
                             " is missing: `bloomcrawl filter reserve` makes a filter");
  }
  return {path, machine_memory()};
}

}  // namespace crawler::inline cli
