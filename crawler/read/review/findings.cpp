#include "crawler/read/review/findings.h"

namespace crawler::inline read {

Findings::Findings(size_t memory)
    : tables_(memory,
              "CREATE TABLE targets(target TEXT PRIMARY KEY, verdict, status, reason, sources) "
              "WITHOUT ROWID;"
              "CREATE TABLE sources(target, source, text, PRIMARY KEY(target, source, text)) "
              "WITHOUT ROWID") {}

void Findings::add(std::string_view target, const Judgement& judgement, std::string_view source,
                   std::string_view text) {
  const std::lock_guard lock(mutex_);
  const int64_t added =
      source.empty()
          ? 0
          : tables_.run("INSERT OR IGNORE INTO sources VALUES (?, ?, ?)", target, source, text);
  tables_.run(
      "INSERT INTO targets VALUES (?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET sources = sources + "
      "excluded.sources",
      target, judgement.verdict, judgement.status, judgement.reason, added);
}

int64_t Findings::count(Verdict verdict) {
  return tables_.number("SELECT count(*) FROM targets WHERE verdict = ?", verdict);
}

void Findings::for_each(Verdict verdict, int64_t limit,
                        const std::function<void(const Finding&)>& take) {
  storage::Query found = tables_.query(
      "SELECT target, status, reason, sources FROM targets WHERE verdict = ? ORDER BY sources "
      "DESC, target LIMIT ?",
      verdict, limit);
  while (found.next()) {
    take({std::string(found.text(0)),
          {verdict, found.number<int>(1), std::string(found.text(2))},
          found.number(3)});
  }
}

void Findings::for_each_source(
    const Finding& finding, int64_t limit,
    const std::function<void(std::string_view, std::string_view)>& take) {
  storage::Query found = tables_.query(
      "SELECT source, text FROM sources WHERE target = ? ORDER BY source, text LIMIT ?",
      finding.target, limit);
  while (found.next()) take(found.text(0), found.text(1));
}

}  // namespace crawler::inline read
