// The formats that are made of pages' bodies, which `export` and `extract` share.
#pragma once

#include "crawler/cli/command.h"
#include "crawler/read/line.h"
#include "crawler/read/links.h"
#include "crawler/read/text.h"

namespace crawler::inline cli {

enum class Format { text, markdown, links, pages, left_out, cdxj, wacz };

inline constexpr Parameter output_option{"output", "FILE",
                                         "Where to write; .gz and .zst compress [standard output]"};
inline constexpr Parameter reading_memory_option{
    "memory", "SIZE", "Budget, the processes that parse pages included", Form::value, "512M"};
// What is left of --memory beside the program itself. Throws UsageError.
size_t reading_memory(const Arguments& arguments);

std::vector<Parameter> page_export_parameters();

class PageExport {
 public:
  // Throws UsageError, also for an option that does not go with the format.
  PageExport(const Arguments& arguments, Format format);

  Dialect dialect() const { return links_.dialect; }
  bool wants_assets() const { return links_.with_assets; }

  // For text, markdown and links. It says what was left out.
  void write(const CaptureSource& source, const Settings& settings, const std::string& path) const;

 private:
  void add_selection(const std::string& given);

  Format format_;
  TextOptions text_;
  LinksOptions links_;
};

}  // namespace crawler::inline cli
