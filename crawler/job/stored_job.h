// What a job keeps of the command that started it: its options in the database, and its secrets in
// a file that only the owner can read.
#pragma once

#include "crawler/job/budget.h"
#include "crawler/job/options.h"
#include "crawler/rules/rules.h"
#include "storage/job_folder.h"

namespace crawler::inline job {

// Throws unless the folder holds a job.
storage::JobFolder existing_job(const std::string& path);

// Those of the DIR operands. Throws UsageError if --output names a file of theirs.
std::vector<storage::JobFolder> existing_jobs(const Arguments& arguments);

std::string to_json(const StoredArguments& arguments);
// `place` names the text in an error.
StoredArguments arguments_from_json(std::string_view text, const std::string& place);
StoredArguments load_arguments(storage::CrawlReader& database);
// The job's settings, less its secrets and the files that it names, which need not have moved with
// it.
Settings stored_settings(storage::CrawlReader& database);
Rules rules_of(const Settings& settings, const Budget& budget, storage::CrawlReader& database,
               const std::filesystem::path& scratch, Console& console);
// For a reader, which writes nothing in the job folder.
Rules rules_of(const Settings& settings, storage::CrawlReader& database);
// `given` over what is stored.
Arguments over_stored(Arguments given, const StoredArguments& stored);

SecretSettings load_secrets(const storage::JobFolder& folder);
void save_secrets(const storage::JobFolder& folder, const SecretSettings& secrets);

}  // namespace crawler::inline job
