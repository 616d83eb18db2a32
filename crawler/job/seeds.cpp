#include "crawler/job/seeds.h"

#include <fmt/core.h>

#include "crawler/job/usage_error.h"
#include "crawler/lists/lists.h"
#include "crawler/rules/blocklist.h"

namespace crawler::inline job {
namespace {

constexpr size_t chunk_bytes = 128 << 10;

// Ends the reading of a list at its first entry.
struct Enough {};

// Reads as far as the list's layout, unless that would use up a pipe.
template <class Reader>
void require_clear_column(const std::optional<std::string>& file, Reader read,
                          std::string_view column) {
  if (!file || *file == "-" || !std::filesystem::is_regular_file(*file)) return;
  try {
    read(*file, [](const auto&) { throw Enough(); }, column);
  } catch (const Enough&) {
    return;
  } catch (const UnclearColumn& error) {
    throw UsageError(error.what());
  }
}

}  // namespace

Seeds seeds_of(const Arguments& arguments) {
  Seeds seeds;
  if (const auto typed = arguments.find("URL"); typed != arguments.end()) {
    for (const std::string& text : typed->second.values) {
      const auto url = parse_seed(text);
      if (!url) {
        throw UsageError(fmt::format("{}: \"{:.200}\" is not an http or https URL",
                                     typed->second.place, without_password(text)));
      }
      seeds.typed.push_back(*url);
    }
  }
  if (const auto file = value_of(arguments, "seeds")) {
    if (*file != "-" && !std::filesystem::exists(*file)) {
      throw UsageError(fmt::format("{}: the file {} is missing", arguments.at("seeds").place,
                                   without_password(*file)));
    }
    seeds.file = *file;
  }
  seeds.column = value_of(arguments, "column").value_or("");
  require_clear_column(value_of(arguments, "seeds"), read_seeds, seeds.column);
  require_clear_column(value_of(arguments, "blocklist"), read_domains, seeds.column);
  return seeds;
}

std::optional<Url> first_seed(const Seeds& seeds) {
  if (!seeds.typed.empty()) return seeds.typed.front();
  if (!seeds.file || !std::filesystem::is_regular_file(*seeds.file)) return std::nullopt;
  struct Found {
    Url url;
  };
  try {
    read_seeds(*seeds.file, [](const Url& url) { throw Found{url}; }, seeds.column);
  } catch (const Found& found) {
    return found.url;
  }
  return std::nullopt;
}

bool store_seeds(const Seeds& seeds, storage::CrawlDatabase& database, Settings& settings,
                 Console& console) {
  bool has_news = false;
  size_t count = 0;
  std::string lines;
  Url url;
  const auto flush = [&](bool typed) {
    if (!lines.empty()) has_news |= database.add_seeds(lines, typed);
    lines.clear();
  };
  const auto add = [&](const Url& seed) {
    if (seed.has_credentials()) {
      settings.secrets.logins[seed.origin()] =
          percent_decode(seed.username()) + ":" + percent_decode(seed.password());
    }
    normalise(url = seed, settings);
    lines.append(url.href()).append("\n");
    ++count;
  };

  for (const Url& seed : seeds.typed) add(seed);
  flush(true);
  if (seeds.file) {
    const auto add_listed = [&](const Url& seed) {
      add(seed);
      if (lines.size() >= chunk_bytes) flush(false);
    };
    ListProblems problems;
    try {
      problems = read_seeds(*seeds.file, add_listed, seeds.column);
    } catch (const UnclearColumn& error) {  // from a pipe, which seeds_of() could not look into
      throw UsageError(error.what());
    }
    flush(false);
    report_bad_lines(console, *seeds.file, problems, "an http or https URL");
    if (count == 0) throw UsageError(fmt::format("{} holds no seeds", seeds.file->string()));
  }
  return has_news;
}

}  // namespace crawler::inline job
