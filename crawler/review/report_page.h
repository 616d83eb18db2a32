// A survey as one HTML page, which runs no script and loads nothing.
#pragma once

#include "crawler/review/survey.h"

namespace crawler {

std::string report_page(const Survey& survey);

}  // namespace crawler
