#include <fmt/core.h>
#include <unistd.h>

#include "crawler/cli/page_export.h"
#include "crawler/job/stored_job.h"

#include "crawler/read/cdxj.h"
#include "crawler/read/job_captures.h"
#include "crawler/read/left_out.h"
#include "crawler/read/output_draft.h"
#include "crawler/read/pages.h"
#include "crawler/read/wacz.h"

namespace crawler::inline cli {
namespace {

using Folders = std::span<const storage::JobFolder>;

void require_bodies(Folders folders) {
  bool has_any = false;
  for (const storage::JobFolder& folder : folders) {
    storage::CrawlReader database(folder.database());
    if (!stored_settings(database).stores_warc) {
      throw std::runtime_error(folder.root().string() +
                               " was crawled with --store none, so it has no bodies to export");
    }
    has_any |= !database.warcs().empty();
  }
  if (!has_any) throw std::runtime_error(folders[0].root().string() + " has stored nothing yet");
}

void write_wacz(Folders folders, const std::string& path, size_t memory) {
  if (path == "-" && ::isatty(STDOUT_FILENO) != 0) {
    throw UsageError("a WACZ is a ZIP file: give --output FILE.wacz");
  }
  // A ZIP is written with seeks, so even a stream needs a draft.
  OutputDraft draft(path);
  export_wacz(folders, draft.file(), memory);
  draft.publish();
}

int export_job(const Arguments& arguments) {
  const auto format = choice_option<Format>(
      arguments, "format", {"text", "markdown", "links", "pages", "left-out", "cdxj", "wacz"});
  const PageExport pages(arguments, format);
  const bool only_changed = is_set(arguments, "changed");
  if (only_changed && format >= Format::cdxj) {
    throw UsageError("--changed does not go with an archive, which needs every pass to replay");
  }
  if (only_changed && format == Format::left_out)
    throw UsageError("--changed does not go with --format left-out");
  const std::string path = value_of(arguments, "output").value_or("-");
  const std::vector<storage::JobFolder> folders = existing_jobs(arguments);
  if (format != Format::pages && format != Format::left_out) require_bodies(folders);

  if (format <= Format::links) {
    const auto is_wanted = [&](const storage::PageRow& page) {
      const storage::Result& result = page.result;
      return (may_be_page(result) || (pages.wants_assets() && may_be_style_sheet(result))) &&
             (!only_changed ||
              (has_changed(result) && result.outcome == storage::Outcome::fetched));
    };
    storage::CrawlReader database(folders[0].database());
    pages.write(job_captures(folders, is_wanted), stored_settings(database), path);
  } else if (format == Format::wacz) {
    write_wacz(folders, path, reading_memory(arguments));
  } else {
    Output out(path);
    if (format == Format::pages) {
      export_pages(folders, only_changed, pages.dialect(), out);
    } else if (format == Format::left_out) {
      export_left_out(folders, pages.dialect(), reading_memory(arguments), out);
    } else {
      index_warcs(committed_warcs(folders), {}, reading_memory(arguments),
                  [&](std::string_view line) { out.write(line); });
    }
    out.finish();
  }
  return 0;
}

}  // namespace

Command export_command() {
  std::vector<Parameter> parameters = {
      job_folders_operand,
      {"format", "pages|links|left-out|text|markdown|cdxj|wacz",
       "Each URL tried, each link, each URL not fetched, the pages' content, an index or an "
       "archive",
       Form::value, "pages"},
      {"changed", "", "Only the pages that the last pass found new, changed or gone", Form::flag}};
  for (const Parameter& parameter : page_export_parameters()) parameters.push_back(parameter);
  return {"export", "Write a job's results, links, text or archive, also while it runs",
          "bloomcrawl export docs --format markdown --output docs.jsonl.zst", parameters,
          export_job};
}

}  // namespace crawler::inline cli
