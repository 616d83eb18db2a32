// A survey as one HTML page, which runs no script and loads nothing.
#pragma once

#include "crawler/read/review/survey.h"

namespace crawler::inline read {

std::string report_page(const Survey& survey);

}  // namespace crawler::inline read
