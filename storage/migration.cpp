#include "storage/migration.h"

#include <fmt/format.h>

#include <array>
#include <utility>

#include "storage/rows.h"
#include "storage/schema.h"

namespace storage {
namespace {

struct NewTable {
  std::string_view name;
  std::string_view definition;
  // Version 1 kept some of them in `notes`: the prefix of their keys, and how to take one apart.
  std::string_view prefix;
  std::string_view from_note;
};

constexpr auto tables_of_version_2 = std::to_array<NewTable>({
    {"robots", "(origin TEXT PRIMARY KEY, expires INTEGER, file)", "robots",
     "substr(key, 8) AS origin, CAST(value AS INTEGER) AS expires, "
     "substr(value, instr(value, x'0a') + 1) AS file"},
    {"cookies", "(site TEXT PRIMARY KEY, lines)", "cookies",
     "substr(key, 9) AS site, value AS lines"},
    {"traps", "(host TEXT PRIMARY KEY, url TEXT, sign TEXT)", "trap",
     "substr(key, 6) AS host, CAST(substr(value, 1, instr(value, x'20') - 1) AS TEXT) AS url, "
     "CAST(substr(value, instr(value, x'20') + 1) AS TEXT) AS sign"},
    {"receipts", "(sender TEXT PRIMARY KEY, number INTEGER, handed_epoch INTEGER) WITHOUT ROWID",
     "parcels",
     "substr(key, 9) AS sender, CAST(value AS INTEGER) AS number, "
     "CAST(substr(value, instr(value, x'20') + 1) AS INTEGER) AS handed_epoch"},
    {"witnesses", "(origin TEXT PRIMARY KEY, best TEXT, best_has_logout INTEGER, latest TEXT)"},
    {"folder_seeds", "(url TEXT PRIMARY KEY) WITHOUT ROWID"},
    {"guarded_urls", "(url TEXT PRIMARY KEY) WITHOUT ROWID"},
    {"priorities", "(url INTEGER PRIMARY KEY, priority INTEGER)"},
    {"left_out",
     "(id INTEGER PRIMARY KEY, url TEXT, referrer INTEGER, depth INTEGER, hops INTEGER, "
     "kind INTEGER, reason INTEGER, guard TEXT)"},
});

std::string select_from_notes(const NewTable& table, std::string_view condition) {
  return fmt::format(
      "SELECT {1} FROM main.notes WHERE {2} AND substr(key, 1, instr(key, ' ')) = '{0} '",
      table.prefix, table.from_note, condition);
}

// Version 1 had only the text of an error. `is_skipped` is a condition.
std::string reason_of_version_1(std::string_view is_skipped) {
  using std::to_underlying;
  return fmt::format(
      "CASE WHEN error IS NULL THEN {} WHEN error GLOB 'refused: *' THEN {} "
      "WHEN error GLOB 'robots.txt: *' THEN {} WHEN error GLOB 'robots.txt forbids it*' THEN {} "
      "WHEN {} THEN {} ELSE {} END",
      to_underlying(Reason::none), to_underlying(Reason::private_address),
      to_underlying(Reason::robots_unavailable), to_underlying(Reason::robots_forbids), is_skipped,
      to_underlying(Reason::rule), to_underlying(Reason::other));
}
const std::string reason_of_result = reason_of_version_1("outcome = $skipped");
const std::string reason_of_failed_try = reason_of_version_1("0");

// Version 1 left out the settings that had their defaults.
constexpr std::string_view settings_of_version_1 =
    R"(json_patch('{"scope":["host"],"max-pages":["none"],"max-pages-per-host":["none"],
"max-pages-per-site":["none"],
"max-depth":["none"],"max-duration":["none"],"max-bytes":["none"],"limit-rate":["none"],
"max-body":["1GiB"],"delay":["1s"],"per-host":["1"],"memory":["512M"],"timeout":["30s"],
"retries":["3"],"dedup":["exact"],"error-rate":["1e-6"],"store":["warc"],
"warc-size":["1000000000"],"metrics":["none"]}', value))";

bool has_begun_version_2(Connection& connection) {
  return connection.number("SELECT 1 FROM main.sqlite_schema WHERE name = 'robots'") != 0;
}

// Nothing here rewrites a row.
void add_tables_of_version_2(Connection& connection) {
  std::string sql = R"sql(BEGIN IMMEDIATE;
ALTER TABLE results ADD COLUMN reason INTEGER DEFAULT 0;
ALTER TABLE setbacks ADD COLUMN reason INTEGER DEFAULT 0;
ALTER TABLE hosts ADD COLUMN last_served INTEGER DEFAULT 0;
ALTER TABLE hosts ADD COLUMN site INTEGER DEFAULT 0;
CREATE INDEX hosts_by_site ON hosts(site) WHERE site != 0;)sql";
  for (const NewTable& table : tables_of_version_2)
    sql += fmt::format("CREATE TABLE {}{};", table.name, table.definition);
  connection.script(sql + "COMMIT;");
}

void from_1_to_2(Connection& connection, const MigrationProgress& progress) {
  if (!has_begun_version_2(connection)) add_tables_of_version_2(connection);

  // Runs `work` on one range of a table's rows after another, each in a transaction.
  constexpr int tables_to_convert = 3;
  int tables_done = 0;
  const auto in_slices = [&](const char* last_row, int64_t rows, const auto& work) {
    const int64_t last = connection.number(last_row);
    for (int64_t first = 1; first <= last; first += rows) {
      if (progress)
        progress((tables_done + static_cast<double>(first - 1) / static_cast<double>(last)) /
                 tables_to_convert);
      const std::string slice = fmt::format("rowid BETWEEN {} AND {}", first, first + rows - 1);
      connection.script("BEGIN IMMEDIATE;" + work(slice) + "COMMIT;");
    }
    ++tables_done;
  };
  const auto derive_reasons = [](std::string_view table, const std::string& reason,
                                 const std::string& slice) {
    return fmt::format("UPDATE {} SET reason = {} WHERE {} AND error IS NOT NULL AND reason = 0;",
                       table, reason, slice);
  };
  in_slices("SELECT max(url) FROM setbacks", 50'000, [&](const std::string& slice) {
    return derive_reasons("setbacks", reason_of_failed_try, slice);
  });
  // Version 1 did not mark the pages whose links it left unread. Where there can be any, every page
  // is taken for one.
  const bool may_have_unread_links =
      connection.number(
          "SELECT instr(value, '\"outside-links\"') FROM properties WHERE name = 'settings'") != 0;
  in_slices("SELECT max(id) FROM results", 50'000, [&](const std::string& slice) {
    return derive_reasons("results", reason_of_result, slice) +
           fmt::format("UPDATE results SET signals = signals | {} WHERE {} AND {};",
                       int{Mark::outside}, may_have_unread_links, slice);
  });
  // Each slice's notes are deleted at once, so that the next slice takes their room on disk.
  in_slices("SELECT max(rowid) FROM notes", 256, [](const std::string& slice) {
    std::string sql;
    for (const NewTable& table : tables_of_version_2) {
      if (!table.prefix.empty())
        sql += fmt::format("INSERT INTO {} {};", table.name, select_from_notes(table, slice));
    }
    return sql + "DELETE FROM notes WHERE " + slice + ";";
  });

  // With every priority at 0, a URL's rank is its depth.
  connection.script(fmt::format(R"sql(BEGIN IMMEDIATE;
DROP VIEW queued; DROP VIEW skipped; DROP VIEW pages; DROP VIEW known_urls; DROP VIEW whole_queue;
DROP VIEW arrivals; DROP TABLE notes;
ALTER TABLE setbacks RENAME TO failed_tries;
ALTER TABLE results RENAME COLUMN signals TO marks;
ALTER TABLE queue RENAME COLUMN depth TO rank;
INSERT INTO properties SELECT 'results_without_left_out', coalesce(max(id), 0) FROM results;
INSERT INTO properties SELECT 'rules_applied', value FROM properties WHERE name = 'rules';
UPDATE properties SET value = {} WHERE name = 'settings';)sql",
                                settings_of_version_1));
  create_views(connection);
  connection.script("PRAGMA user_version = 2; COMMIT;");
}

int64_t version_of(Connection& connection) {
  return connection.number("PRAGMA user_version");
}

}  // namespace

void migrate(Connection& connection, const MigrationProgress& progress) {
  if (version_of(connection) == 1) from_1_to_2(connection, progress);
}

// A temporary view or table hides the file's own of that name. Where a migration has added a column
// already, the first of the two with one name counts.
void present_as_current(Connection& connection) {
  if (version_of(connection) != 1) return;
  std::string sql = fmt::format(R"sql(PRAGMA temp_store = MEMORY;
CREATE TEMP VIEW results AS SELECT {} AS reason, signals AS marks, * FROM main.results;
CREATE TEMP VIEW failed_tries AS SELECT {} AS reason, * FROM main.setbacks;
CREATE TEMP VIEW hosts AS SELECT 0 AS last_served, 0 AS site, * FROM main.hosts;
CREATE TEMP VIEW properties AS
  SELECT name, iif(name = 'settings', {}, value) AS value FROM main.properties;)sql",
                                reason_of_result, reason_of_failed_try, settings_of_version_1);
  for (const std::string_view queue : {"queue", "arrivals", "whole_queue"})
    sql += fmt::format("CREATE TEMP VIEW {0} AS SELECT host, depth AS rank, url FROM main.{0};",
                       queue);
  const bool has_begun = has_begun_version_2(connection);
  for (const NewTable& table : tables_of_version_2) {
    sql += table.prefix.empty()
               ? fmt::format("CREATE TEMP TABLE {}{};", table.name, table.definition)
               : fmt::format(
                     "CREATE TEMP VIEW {} AS {}{};", table.name, select_from_notes(table, "1"),
                     has_begun ? fmt::format(" UNION ALL SELECT * FROM main.{}", table.name) : "");
  }
  connection.script(sql);
  // A resume may migrate the job while it is being read.
  connection.on_schema_change([&connection] { present_as_current(connection); });
}

}  // namespace storage
