// What `check` found, for people, as JSON, or as JUnit's XML.
#pragma once

#include "crawler/read/output.h"
#include "crawler/read/review/link_review.h"

namespace crawler::inline read {

enum class CheckFormat { text, json, junit };

// The counts, and what was not checked.
std::string summarise_check(Findings& findings, const CheckTotals& totals);

void write_check(Findings& findings, const CheckTotals& totals, CheckFormat format, Output& out);

}  // namespace crawler::inline read
