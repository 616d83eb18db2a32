// How much text of each sort lies below each node, in letters.
#pragma once

#include "crawler/text/rendering.h"

namespace crawler::inline text {

// A page with less has no article.
inline constexpr double least_prose = 150;

struct Measure {
  float text = 0;
  float links = 0;
  float code = 0;
  float prose = 0;      // in blocks that read like sentences or data, and outside links
  float own_prose = 0;  // the same in this very block, and not in blocks below it

  // What would be gained by taking the node for the content.
  float worth() const { return prose - 0.5F * links - 0.1F * (text - prose - links); }
};

// By node. What is omitted measures nothing.
std::vector<Measure> measure(const Document& document, const Omissions& omitted);

}  // namespace crawler::inline text
