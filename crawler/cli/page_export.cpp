#include "crawler/cli/page_export.h"

#include <fmt/core.h>

#include "crawler/console/figures.h"
#include "crawler/text/selector.h"

namespace crawler::inline cli {
namespace {

constexpr size_t least_reading_memory = 48 << 20;
constexpr size_t process_bytes = 32 << 20;

std::string describe(const TextCounts& counts) {
  std::string text = "Wrote " + format_count(counts.written, "page");
  if (counts.plain_only > 0) {
    text += fmt::format(", {} as plain text with a warning", format_count(counts.plain_only));
  }
  if (counts.duplicates > 0) {
    text += fmt::format("; left out {} (--keep-duplicates)",
                        format_count(counts.duplicates, "duplicate"));
  }
  if (counts.opted_out > 0) {
    text += fmt::format("; left out {} that opted out (--keep-opted-out)",
                        format_count(counts.opted_out));
  }
  return text + ".";
}

}  // namespace

size_t reading_memory(const Arguments& arguments) {
  return memory_option(arguments, least_reading_memory) - process_bytes;
}

std::vector<Parameter> page_export_parameters() {
  return {output_option,
          {"whole-page", "", "All of a page's text, and not its main content alone", Form::flag},
          {"select", "NAME=CSS[@ATTR]", "Add a field with the text, or an attribute, of each match",
           Form::list},
          {"keep-duplicates", "",
           "Also pages with the bytes, or the title and text, of an earlier one", Form::flag},
          {"keep-opted-out", "", "Also pages that say noindex, or that they are not for AI",
           Form::flag},
          {"csv", "", "Write CSV in place of JSON Lines", Form::flag},
          {"assets", "", "With --format links, also images, styles, scripts, fonts and references",
           Form::flag},
          reading_memory_option};
}

PageExport::PageExport(const Arguments& arguments, Format format)
    : format_(format),
      text_{.extraction = {format == Format::markdown ? Style::markdown : Style::plain,
                           is_set(arguments, "whole-page")},
            .keeps_duplicates = is_set(arguments, "keep-duplicates"),
            .keeps_opted_out = is_set(arguments, "keep-opted-out"),
            .memory = reading_memory(arguments)},
      links_{is_set(arguments, "csv") ? Dialect::csv : Dialect::json, is_set(arguments, "assets"),
             text_.memory} {
  const auto require = [&](bool fits, std::string_view name, std::string_view formats) {
    if (!fits && arguments.contains(name))
      throw UsageError(fmt::format("--{} goes with --format {}", name, formats));
  };
  for (const char* name : {"whole-page", "select", "keep-duplicates", "keep-opted-out"}) {
    require(format <= Format::markdown, name, "text or markdown");
  }
  require(format >= Format::links && format <= Format::left_out, "csv", "links, pages or left-out");
  require(format == Format::links, "assets", "links");
  for (const std::string& given : values_of(arguments, "select")) add_selection(given);
}

void PageExport::add_selection(const std::string& given) {
  try {
    std::string_view selection = given;
    const std::string name(trim(take_until(selection, '=')));
    const bool is_a_name = std::ranges::all_of(name, [](unsigned char c) {
      return is_ascii_alpha(static_cast<char>(c)) || is_ascii_digit(static_cast<char>(c)) ||
             c == '_' || c == '-' || c >= 0x80;
    });
    if (name.empty() || !is_a_name || printable(name) != name || selection.empty()) {
      throw std::invalid_argument("expected NAME=CSS, such as price=.price or next=a.next@href");
    }
    if (std::ranges::count(text_.field_names, name) != 0) {
      throw std::invalid_argument("the name is taken; a comma joins two selectors");
    }
    parse_selection(selection);
    text_.field_names.push_back(name);
    text_.extraction.selections.emplace_back(selection);
  } catch (const std::invalid_argument& error) {
    throw UsageError(fmt::format("--select {}: {}", given, error.what()));
  }
}

void PageExport::write(const CaptureSource& source, const Settings& settings,
                       const std::string& path) const {
  Output out(path);
  Console console(false);
  if (format_ == Format::links) {
    export_links(source, links_, settings, out, console);
    return out.finish();
  }
  const TextCounts counts = export_text(source, text_, out);
  out.finish();
  console.say(describe(counts));
}

}  // namespace crawler::inline cli
