#include <fmt/core.h>

#include "crawler/cli/page_export.h"

#include "crawler/read/file_captures.h"

namespace crawler::inline cli {
namespace {

void require_readable(const std::string& path, const std::string& output) {
  std::error_code ignored;
  if (path == "-") return;
  if (std::filesystem::is_directory(path)) {
    throw UsageError(path + " is a folder: name its files, or for a job use `bloomcrawl export`");
  }
  if (!std::filesystem::exists(path)) {
    throw UsageError(Url::parse(path)
                         ? without_password(path) + " is a URL: crawl it, and export the job"
                         : "the file " + path + " is missing");
  }
  if (std::filesystem::equivalent(path, output, ignored))
    throw UsageError("--output: " + output + " is one of the files to read");
}

int extract_files(const Arguments& arguments) {
  const auto format = choice_option<Format>(arguments, "format", {"text", "markdown", "links"});
  const PageExport pages(arguments, format);
  const std::string output = value_of(arguments, "output").value_or("-");
  const std::string base = value_of(arguments, "base").value_or("");
  if (!base.empty() && !Url::parse(base)) {
    throw UsageError(
        fmt::format("--base: \"{}\" is not an http or https URL", without_password(base)));
  }
  required_value(arguments, "FILE");
  const std::vector<std::string> paths = values_of(arguments, "FILE");
  for (const std::string& path : paths) require_readable(path, output);

  int status = 0;
  const auto complain = [&](const std::string& message) {
    Console(false).say("bloomcrawl: " + printable(message));
    status = 1;
  };
  pages.write(file_captures(paths, base, complain), {}, output);
  return status;
}

}  // namespace

Command extract_command() {
  std::vector<Parameter> parameters = {
      {"FILE", "", "HTML or WARC, plain or compressed; - is standard input", Form::list},
      {"format", "text|markdown|links", "Each page's main content, or its links", Form::value,
       "text"},
      {"base", "URL", "What the links of HTML files are relative to"}};
  for (const Parameter& parameter : page_export_parameters()) parameters.push_back(parameter);
  return {"extract", "Write the text or the links of HTML files, or of any tool's WARCs",
          "bloomcrawl extract site.warc.gz --format markdown --output site.jsonl.zst", parameters,
          extract_files};
}

}  // namespace crawler::inline cli
