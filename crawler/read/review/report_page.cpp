#include "crawler/read/review/report_page.h"

#include <fmt/core.h>

#include <numeric>

#include "crawler/console/figures.h"
#include "crawler/read/review/markup.h"
#include "crawler/web/html/utf8.h"
#include "crawler/web/url.h"
#include "storage/warc_encoder.h"

namespace crawler::inline read {
namespace {

using storage::Counter;

constexpr std::string_view style =
#include "crawler/read/review/report_style.inc"
    ;
constexpr std::array<std::string_view, 3> tones = {"ok", "redirect", "error"};

// Parameters called `html` are markup. All others are text.
std::string shown(std::string_view text) {
  constexpr size_t longest = 160;
  return escaped(first_bytes(text, longest)) + (text.size() > longest ? "…" : "");
}

std::string link_to(std::string_view url) {
  const auto parsed = url.size() <= 1000 ? Url::parse(url) : std::nullopt;
  return parsed ? fmt::format(R"(<a href="{}">{}</a>)", escaped(parsed->href()), shown(url))
                : shown(url);
}

std::string_view tone_of(int status) {
  return status == 0 || status >= 400 ? "error" : status >= 300 ? "redirect" : "ok";
}

std::string badge(int status) {
  return status == 0 ? R"(<span class="badge">–</span>)"
                     : fmt::format(R"(<span class="badge {}">{}</span>)", tone_of(status), status);
}

std::string time_of(storage::WallTime time) {
  const std::string iso = storage::iso_date(time);
  return fmt::format("{:.10} {}", iso, iso.substr(11, 8));
}

std::string section(std::string_view heading, std::string_view html, std::string_view note = {},
                    bool is_wide = false) {
  if (html.empty() && note.empty()) note = "None.";
  return fmt::format("<section{}><h2>{}</h2>{}{}</section>\n", is_wide ? R"( class="wide")" : "",
                     heading, note.empty() ? "" : "<p>" + escaped(note) + "</p>", html);
}

std::string table(std::string_view kind, std::string_view html) {
  return html.empty() ? "" : fmt::format(R"(<table class="{}">{}</table>)", kind, html);
}

struct Bar {
  std::string label;
  int64_t value = 0;
  std::string figure;
  std::string_view tone;
};

std::string bars(const std::vector<Bar>& rows, int64_t full = 1) {
  for (const Bar& bar : rows) full = std::max(full, bar.value);
  std::string html;
  for (const Bar& bar : rows) {
    html += fmt::format(
        R"(<tr><th title="{0}">{0}<td><i class="{1}" style="width:{2:.1f}%"></i><td>{3})",
        shown(bar.label), bar.tone,
        100.0 * static_cast<double>(bar.value) / static_cast<double>(full), escaped(bar.figure));
  }
  return table("bars", html);
}

template <class Describe>
std::string columns(const Histogram& histogram, std::string_view step_name, Describe describe) {
  const auto& steps = histogram.steps();
  if (steps.empty()) return "";
  int64_t tallest = 1;
  for (const auto& [step, counts] : steps)
    tallest = std::max(tallest, std::reduce(counts.begin(), counts.end()));
  std::string html = fmt::format(
      R"(<div class="axis"><span>{} {}</span><span><i class="ok"></i>ok<i class="redirect"></i>redirect<i class="error"></i>error</span></div><div class="columns">)",
      format_count(tallest), step_name);
  const int64_t first = steps.begin()->first;
  const int64_t last = steps.rbegin()->first;
  for (int64_t step = first; step <= last; ++step) {
    const Histogram::Counts counts = steps.contains(step) ? steps.at(step) : Histogram::Counts();
    html += fmt::format(R"(<div title="{}: {}">)", describe(step * histogram.width()),
                        format_count(std::reduce(counts.begin(), counts.end())));
    for (size_t kind = 0; kind < counts.size(); ++kind) {
      if (counts[kind] == 0) continue;
      html += fmt::format(R"(<i class="{}" style="height:{:.1f}%"></i>)", tones[kind],
                          100.0 * static_cast<double>(counts[kind]) / static_cast<double>(tallest));
    }
    html += "</div>";
  }
  return html + fmt::format(R"(</div><div class="axis"><span>{}</span><span>{}</span></div>)",
                            describe(first * histogram.width()),
                            describe((last + 1) * histogram.width() - 1));
}

std::string figures(const Survey& survey) {
  std::string html;
  const auto add = [&](std::string_view figure, std::string_view name, bool is_bad = false) {
    html += fmt::format(R"(<div><b{}>{}</b><small>{}</small></div>)",
                        is_bad ? R"( class="error")" : "", figure, name);
  };
  add(format_count(survey.counters[Counter::fetched]), "fetched");
  add(format_size(survey.counters[Counter::bytes]), "downloaded");
  add(format_count(survey.hosts), survey.hosts == 1 ? "host" : "hosts");
  add(format_count(survey.dead), "broken", survey.dead > 0);
  add(format_count(survey.counters.queued()), "still queued");
  if (survey.first <= survey.last) add(format_time(survey.last - survey.first), "first to last");
  return R"(<div class="figures">)" + html + "</div>";
}

std::string statuses(const Survey& survey) {
  std::vector<Bar> rows;
  rows.reserve(survey.statuses.size());
  for (const auto& [status, count] : survey.statuses) {
    rows.push_back({status == 0 ? "no answer" : std::to_string(status), count, format_count(count),
                    tone_of(status)});
  }
  std::ranges::stable_sort(rows, [](const Bar& a, const Bar& b) { return a.value > b.value; });
  rows.resize(std::min<size_t>(rows.size(), 12));
  return bars(rows);
}

template <class Describe>
std::string tallied(const std::vector<Tally::Entry>& entries, Describe describe) {
  std::vector<Bar> rows;
  rows.reserve(entries.size());
  for (const auto& [key, sum] : entries) {
    const auto [value, figure] = describe(sum);
    rows.push_back({key.empty() ? "not stated" : key, value,
                    fmt::format("{} · {}", format_count(sum.count), figure)});
  }
  return bars(rows);
}

std::string skipped(const Survey& survey) {
  std::vector<Bar> rows;
  for (size_t i = storage::first_reason; i < storage::counter_names.size(); ++i) {
    if (const int64_t count = survey.counters.values[i]; count > 0)
      rows.push_back({reason_name(i), count, format_count(count)});
  }
  return bars(rows);
}

std::string filter(const Survey& survey) {
  const auto bits = static_cast<int64_t>(std::max<uint64_t>(survey.filter.bits, 1));
  const auto bits_set = static_cast<int64_t>(survey.filter.bits_set);
  const std::string known =
      format_count(survey.counters[Counter::seen] - survey.counters[Counter::elsewhere], "URL");
  const std::string note =
      survey.is_approximate
          ? fmt::format("It holds {}. This job is approximate, so each false positive lost a page.",
                        known)
          : fmt::format("It holds {}. {} caught, and no page lost to one.", known,
                        format_count(survey.counters[Counter::false_positives], "false positive"));
  return section(
      "Bloom filter",
      bars({{"fill", bits_set,
             fmt::format("{:.1f}% of {}",
                         100.0 * static_cast<double>(bits_set) / static_cast<double>(bits),
                         format_size(survey.filter.bits / 8))}},
           bits),
      note, true);
}

std::string broken_links(const Survey& survey) {
  std::string html;
  for (const auto& [finding, sources] : survey.broken) {
    html += fmt::format("<tr><td>{}<small>{}</small><td>", link_to(finding.target),
                        shown(finding.judgement.reason));
    for (const auto& [source, text] : sources) {
      html += fmt::format("<p>{} {}</p>", link_to(source),
                          text.empty() ? "" : "<bdi>“" + shown(text) + "”</bdi>");
    }
    if (const int64_t more = finding.sources - std::ssize(sources); more > 0)
      html += fmt::format("<small>and {} more</small>", format_count(more));
    if (sources.empty()) html += "<small>a seed</small>";
  }
  std::string note = survey.dead == 0 ? "None." : "Each with the pages that point at it.";
  if (survey.dead > std::ssize(survey.broken))
    note =
        fmt::format("The {} most linked of {}.", survey.broken.size(), format_count(survey.dead));
  if (survey.blocked > 0)
    note += fmt::format(" Not listed: {} blocked or rate-limited.", format_count(survey.blocked));
  return section("Broken links", table("list", html), note, true);
}

std::string redirect_chains(const Survey& survey) {
  std::string html;
  for (const std::vector<Survey::Hop>& chain : survey.chains) {
    html += "<tr><td>";
    for (const Survey::Hop& hop : chain)
      html += fmt::format("<div>{}{}</div>", badge(hop.status), link_to(hop.url));
  }
  return section(
      "Redirect chains", table("list", html),
      html.empty() ? "" : "The longest, among " + format_count(survey.redirects, "redirect") + ".");
}

std::string traps(const Survey& survey) {
  std::string html;
  for (const Survey::Trap& trap : survey.traps)
    html += fmt::format("<tr><td>{}<small>{}</small>", link_to(trap.example), shown(trap.sign));
  return section("Likely traps", table("list", html));
}

}  // namespace

std::string report_page(const Survey& survey) {
  using Milliseconds = std::chrono::milliseconds;
  using Sum = Tally::Sum;
  const auto moment = [](int64_t time) { return time_of(storage::WallTime(Milliseconds(time))); };
  const auto depth = [](int64_t links) { return fmt::format("depth {}", links); };
  const auto by_count = [](const Sum& sum) { return std::pair(sum.count, format_size(sum.total)); };
  const auto by_bytes = [](const Sum& sum) { return std::pair(sum.total, format_size(sum.total)); };
  const auto by_latency = [](const Sum& sum) {
    return std::pair(sum.mean(), format_time(std::chrono::microseconds(sum.mean())));
  };

  const std::string sections =
      section(
          "Pages over time",
          columns(survey.times, "in " + format_time(Milliseconds(survey.times.width())), moment),
          {}, true) +
      section("Status codes", statuses(survey)) +
      section("Content types", tallied(survey.types, by_count)) +
      section("Depth", columns(survey.depths, "pages", depth)) +
      section("Why links were skipped", skipped(survey)) +
      section("Largest hosts", tallied(survey.largest_hosts, by_bytes), "Pages, and their bytes.") +
      section("Slowest hosts", tallied(survey.slowest_hosts, by_latency),
              "Pages, and the mean wait for the first byte.") +
      broken_links(survey) + redirect_chains(survey) + traps(survey) + filter(survey);
  return fmt::format(R"(<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="referrer" content="no-referrer"><meta http-equiv="x-dns-prefetch-control" content="off">
<title>{0}: crawl report</title><style>{1}</style>
<h1>{0}</h1><p>Crawl report · {2} · pass {3} · made {4}; times are UTC</p>
{5}<main>
{6}</main></html>
)",
                     shown(survey.name), style, survey.state, survey.pass,
                     time_of(storage::wall_now()), figures(survey), sections);
}

}  // namespace crawler::inline read
