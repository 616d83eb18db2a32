// A test of the three bytes after a "<" that costs three vector shuffles, and passes every name
// that the tag index must stop at along with a few others.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <string_view>

#include "crawler/web/html/vocabulary.h"

namespace crawler::inline web {

// Only the low half of each byte is looked at, which ignores case for free. The names are dealt
// into eight groups, and bytes pass if one group has each of their halves in its place.
class NameFilter {
 public:
  static constexpr std::size_t places = 3;
  // Bit g of tables[i][h] says that a name of group g has the half h in place i.
  using Tables = std::array<std::array<std::uint8_t, 16>, places>;

  static constexpr NameFilter of_vocabulary() {
    NameFilter filter;
    filter.add("!--");
    filter.add("![C");
    for (const ElementFacts& element : element_facts) {
      if ((element.traits & nested_only) == 0) filter.add(element.name);
    }
    return filter;
  }

  constexpr const Tables& tables() const { return tables_; }

  constexpr bool passes(std::string_view bytes) const {
    return (tables_[0][bytes[0] & 15] & tables_[1][bytes[1] & 15] & tables_[2][bytes[2] & 15]) != 0;
  }

 private:
  // Letting one of these pass by accident can halve the speed of a scan.
  static constexpr auto frequent_tags = std::to_array<std::string_view>(
      {"div", "spa", "li>", "li ", "ul>", "ul ", "p> ", "p c", "td>", "td ", "tr>", "tr ",
       "cod", "img", "inp", "br>", "dd>", "dt>", "wbr", "sec", "str", "but", "h2 ", "h3>",
       "h3 ", "/a>", "/di", "/sp", "/li", "/ul", "/p>", "/td", "/tr", "/co", "/dd", "/dt"});

  // Puts the name in the group where it lets the fewest others pass.
  constexpr void add(std::string_view name) {
    unsigned best = 0;
    std::size_t least_cost = std::numeric_limits<std::size_t>::max();
    for (unsigned group = 0; group < 8; ++group) {
      const std::size_t cost = with(name, group).cost_of(group) - cost_of(group);
      if (cost < least_cost) {
        least_cost = cost;
        best = group;
      }
    }
    *this = with(name, best);
  }

  constexpr NameFilter with(std::string_view name, unsigned group) const {
    constexpr std::string_view name_enders = " \t\n\f\r/>";
    constexpr std::string_view every_half = "0123456789:;<=>?";
    NameFilter wider = *this;
    for (std::size_t place = 0; place < places; ++place) {
      const std::string_view allowed = place < name.size()    ? name.substr(place, 1)
                                       : place == name.size() ? name_enders
                                                              : every_half;
      for (const char c : allowed) wider.tables_[place][c & 15] |= 1U << group;
    }
    return wider;
  }

  // How many triples of halves the group passes, plus a penalty for each frequent tag that passes.
  constexpr std::size_t cost_of(unsigned group) const {
    std::size_t cost = 1;
    for (const auto& table : tables_) {
      std::size_t halves = 0;
      for (const std::uint8_t groups : table) halves += groups >> group & 1;
      cost *= halves;
    }
    for (const std::string_view tag : frequent_tags) cost += passes(tag) ? 1000 : 0;
    return cost;
  }

  Tables tables_{};
};

}  // namespace crawler::inline web
