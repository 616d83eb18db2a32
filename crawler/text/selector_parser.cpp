#include <fmt/core.h>

#include <charconv>
#include <stdexcept>

#include "crawler/text/selector.h"
#include "crawler/web/ascii.h"
#include "crawler/web/html/utf8.h"

namespace crawler::inline text {
namespace {

using Test = Selector::Test;
using Kind = Test::Kind;

constexpr int most_nesting = 16;

bool is_name_byte(char c) {
  return is_ascii_alphanumeric(c) || c == '-' || c == '_' || c == '\\' ||
         static_cast<unsigned char>(c) >= 0x80;
}

class Parser {
 public:
  explicit Parser(std::string_view text) : rest_(trim(text)) {}

  Selection selection() {
    Selection selection{list(0)};
    if (skip('@')) selection.attribute = ascii_lower(name("an attribute's name", ":"));
    if (!rest_.empty()) fail("the end");
    return selection;
  }

 private:
  [[noreturn]] void fail(std::string_view expected) const {
    throw std::invalid_argument(
        fmt::format("expected {} {}", expected,
                    rest_.empty() ? "at the end" : fmt::format("at \"{}\"", rest_)));
  }

  bool is_at_one_of(std::string_view signs) const {
    return !rest_.empty() && signs.contains(rest_[0]);
  }
  char take() {
    const char next = rest_[0];
    rest_.remove_prefix(1);
    return next;
  }
  bool skip(char sign) { return rest_.starts_with(sign) && take() != 0; }
  void skip_spaces() { rest_ = trim(rest_); }
  void expect(char sign) {
    skip_spaces();
    if (!skip(sign)) fail(fmt::format("\"{}\"", sign));
  }

  void take_character(std::string& out) {
    if (!skip('\\')) return out.push_back(take());
    if (rest_.empty()) fail("a character after \\");
    char32_t code = 0;
    int digits = 0;
    for (; digits < 6 && !rest_.empty() && hex_value(rest_[0]) >= 0; ++digits) {
      code = code * 16 + static_cast<char32_t>(hex_value(take()));
    }
    if (digits == 0) return out.push_back(take());
    append_code_point(out, code > 0x10FFFF ? replacement_character : code);
    skip(' ');
  }

  std::string name(std::string_view what, std::string_view also = "") {
    std::string text;
    while (!rest_.empty() && (is_name_byte(rest_[0]) || is_at_one_of(also))) take_character(text);
    if (text.empty()) fail(what);
    return text;
  }

  std::string value() {
    // A shell takes the quotes away, and "[property=og:title]" can mean one thing only.
    if (!is_at_one_of("\"'")) return name("a value", ":/.+#?%&=");
    const char quote = take();
    std::string text;
    while (!skip(quote)) {
      if (rest_.empty()) fail("a closing quote");
      take_character(text);
    }
    return text;
  }

  std::vector<Selector> list(int nesting) {
    if (nesting > most_nesting) throw std::invalid_argument("it is nested over 16 deep");
    std::vector<Selector> selectors;
    do {
      Selector& selector = selectors.emplace_back();
      char combinator = ' ';
      do {
        skip_spaces();
        selector.steps.push_back({combinator, compound(nesting)});
        if (!rest_.empty() && !is_ascii_space(rest_[0]) && !is_at_one_of(">+~,)@"))
          fail("a combinator");
        skip_spaces();
        combinator = is_at_one_of(">+~") ? take() : ' ';
      } while (combinator != ' ' || (!rest_.empty() && !is_at_one_of(",)@")));
    } while (skip(','));
    return selectors;
  }

  std::vector<Test> compound(int nesting) {
    std::vector<Test> tests;
    if (!skip('*') && !is_at_one_of(".#[:"))
      tests.push_back({Kind::type, ascii_lower(name("a selector"))});
    while (is_at_one_of(".#[:")) {
      const char sign = take();
      if (sign == '.') tests.push_back({Kind::attribute, "class", '~', name("a class")});
      if (sign == '#') tests.push_back({Kind::attribute, "id", '=', name("an id")});
      if (sign == '[') tests.push_back(attribute());
      if (sign == ':') add_pseudo_class(tests, nesting);
    }
    return tests;
  }

  Test attribute() {
    skip_spaces();
    Test test{Kind::attribute, ascii_lower(name("an attribute's name"))};
    skip_spaces();
    if (is_at_one_of("=~|^$*")) {
      test.comparison = take();
      if (test.comparison != '=' && !skip('=')) fail("\"=\"");
      skip_spaces();
      test.value = value();
      skip_spaces();
      for (const char* keywords : {"type", "rel", "lang", "hreflang", "method", "media", "dir",
                                   "target", "http-equiv", "charset"})
        test.ignores_case |= test.name == keywords;
      if (is_at_one_of("iIsS")) test.ignores_case = ascii_lower(take()) == 'i';
      if (test.ignores_case) test.value = ascii_lower(test.value);
    }
    expect(']');
    return test;
  }

  void add_pseudo_class(std::vector<Test>& tests, int nesting) {
    const std::string written =
        ascii_lower(name("a pseudo-class", rest_.starts_with(':') ? ":" : ""));
    if (written == "not" || written == "is" || written == "where") {
      expect('(');
      tests.push_back(
          {.kind = written == "not" ? Kind::none_of : Kind::any_of, .inner = list(nesting + 1)});
      return expect(')');
    }
    Test test{.kind = Kind::position, .offset = 1, .of_type = written.ends_with("-of-type")};
    const size_t ending = test.of_type ? 8 : written.ends_with("-child") ? 6 : written.size();
    const std::string_view which = std::string_view(written).substr(0, written.size() - ending);
    test.from_end = which.ends_with("last");
    if (which == "nth" || which == "nth-last") {
      read_formula(test);
    } else if (which == "only") {
      tests.push_back(test);
      test.from_end = true;
    } else if (which != "first" && which != "last") {
      throw std::invalid_argument(fmt::format(":{} is not supported", written));
    }
    tests.push_back(test);
  }

  void read_formula(Test& test) {
    expect('(');
    std::string formula = ascii_lower(rest_.substr(0, rest_.find(')')));
    const size_t length = formula.size();
    std::erase_if(formula, is_ascii_space);
    if (formula == "odd" || formula == "even") formula = formula == "odd" ? "2n+1" : "2n";
    const auto number = [&](std::string_view text) {
      if (text.starts_with('+')) text.remove_prefix(1);
      int parsed = 0;
      const auto [end, error] = std::from_chars(text.begin(), text.end(), parsed);
      if (error != std::errc() || end != text.end()) fail("a formula such as 2n+1");
      return parsed;
    };
    const size_t n = formula.find('n');
    if (n == std::string::npos) {
      test.offset = number(formula);
    } else {
      const std::string step = formula.substr(0, n);
      test.step = number(step.empty() || !is_ascii_digit(step.back()) ? step + "1" : step);
      test.offset = n + 1 == formula.size() ? 0 : number(formula.substr(n + 1));
    }
    rest_.remove_prefix(length);
    expect(')');
  }

  std::string_view rest_;
};

}  // namespace

Selection parse_selection(std::string_view text) {
  return Parser(text).selection();
}

}  // namespace crawler::inline text
