#include "crawler/read/review/check_output.h"

#include <fmt/core.h>

#include <utility>

#include "crawler/console/figures.h"
#include "crawler/read/json_line.h"
#include "crawler/read/review/markup.h"
#include "crawler/web/ascii.h"

namespace crawler::inline read {
namespace {

struct Group {
  Verdict verdict;
  std::string_view name;
  std::string_view heading;
};
constexpr std::array<Group, 3> groups = {{{Verdict::dead, "dead", "Dead"},
                                          {Verdict::blocked, "blocked", "Blocked or rate-limited"},
                                          {Verdict::doubtful, "doubtful", "Doubtful"}}};

std::string json(std::string_view text) {
  std::string quoted;
  append_json_string(quoted, text);
  return quoted;
}

std::string describe_source(std::string_view source, std::string_view text) {
  return text.empty() ? fmt::format("on {}", source) : fmt::format("on {}  \"{}\"", source, text);
}

void write_text(Findings& findings, const CheckTotals& totals, Output& out) {
  for (const Group& group : groups) {
    const int64_t count = findings.count(group.verdict);
    if (count > 0) out.write(fmt::format("{} ({})\n\n", group.heading, format_count(count)));
    findings.for_each(group.verdict, Findings::all, [&](const Finding& finding) {
      out.write(fmt::format("  {}\n    {}\n", printable(finding.target),
                            printable(finding.judgement.reason)));
      findings.for_each_source(
          finding, Findings::all, [&](std::string_view source, std::string_view text) {
            out.write(fmt::format("    {}\n", printable(describe_source(source, text))));
          });
      out.write("\n");
    });
  }
  out.write(summarise_check(findings, totals) + "\n");
}

void write_json(Findings& findings, const CheckTotals& totals, Output& out) {
  out.write(fmt::format(R"({{"pages":{},"links":{},"untried":{})", totals.pages, totals.links,
                        totals.untried));
  for (const Group& group : groups) {
    out.write(fmt::format(",\n\"{}\":[", group.name));
    std::string_view separator = "\n";
    findings.for_each(group.verdict, Findings::all, [&](const Finding& finding) {
      const int status = finding.judgement.status;
      out.write(fmt::format(R"({}{{"url":{},"status":{},"reason":{},"sources":[)",
                            std::exchange(separator, ",\n"), json(finding.target),
                            status == 0 ? "null" : std::to_string(status),
                            json(finding.judgement.reason)));
      std::string_view comma;
      findings.for_each_source(
          finding, Findings::all, [&](std::string_view source, std::string_view text) {
            out.write(fmt::format(R"({}{{"url":{},"text":{}}})", std::exchange(comma, ","),
                                  json(source), json(text)));
          });
      out.write("]}");
    });
    out.write("]");
  }
  out.write("}\n");
}

void write_junit(Findings& findings, const CheckTotals& totals, Output& out) {
  const int64_t failures = findings.count(Verdict::dead);
  const int64_t skipped = findings.count(Verdict::blocked) + findings.count(Verdict::doubtful);
  // One case passes, since CI servers take a suite without any for a fault.
  out.write(fmt::format(R"(<?xml version="1.0" encoding="UTF-8"?>
<testsuites><testsuite name="bloomcrawl check" tests="{}" failures="{}" errors="0" skipped="{}">
<testcase classname="crawl" name="the site was read"><system-out>{}</system-out></testcase>
)",
                        failures + skipped + 1, failures, skipped,
                        escaped(summarise_check(findings, totals))));
  for (const Group& group : groups) {
    const std::string_view tag = group.verdict == Verdict::dead ? "failure" : "skipped";
    findings.for_each(group.verdict, Findings::all, [&](const Finding& finding) {
      out.write(fmt::format(R"(<testcase classname="{}" name="{}"><{} message="{}">)", group.name,
                            escaped(finding.target), tag, escaped(finding.judgement.reason)));
      findings.for_each_source(finding, Findings::all,
                               [&](std::string_view source, std::string_view text) {
                                 out.write(escaped(describe_source(source, text)) + "\n");
                               });
      out.write(fmt::format("</{}></testcase>\n", tag));
    });
  }
  out.write("</testsuite></testsuites>\n");
}

}  // namespace

std::string summarise_check(Findings& findings, const CheckTotals& totals) {
  std::string text =
      fmt::format("Read {} on {}: {} dead", format_count(totals.links, "link"),
                  format_count(totals.pages, "page"), format_count(findings.count(Verdict::dead)));
  for (const Group& group : std::span(groups).subspan(1)) {
    if (const int64_t count = findings.count(group.verdict); count > 0) {
      text += fmt::format(", {} {}", format_count(count), ascii_lower(group.heading));
    }
  }
  // The other reasons are among the findings.
  storage::Counters passed_over;
  using enum storage::Counter;
  for (const auto reason : {other_scheme, out_of_scope, excluded, blocklist, trap})
    passed_over[reason] = totals.crawl[reason];
  std::string reasons = format_reasons(passed_over);
  if (totals.untried > 0)
    reasons +=
        fmt::format("{}{} not reached", reasons.empty() ? "" : ", ", format_count(totals.untried));
  return text + (reasons.empty() ? "." : ". Not checked: " + reasons + ".");
}

void write_check(Findings& findings, const CheckTotals& totals, CheckFormat format, Output& out) {
  constexpr std::array writers = {write_text, write_json, write_junit};
  writers.at(static_cast<size_t>(format))(findings, totals, out);
}

}  // namespace crawler::inline read
