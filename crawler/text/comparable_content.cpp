#include "crawler/text/comparable_content.h"

#include <re2/re2.h>

#include <deque>
#include <utility>

#include "crawler/text/chrome.h"
#include "crawler/web/ascii.h"
#include "crawler/web/one_of.h"

namespace crawler::inline text {
namespace {

// A longer line is prose, whatever it says about times.
constexpr size_t longest_stamp = 160;
// Before these, a timing is the page's own only if its line says "page".
constexpr size_t closing_lines = 3;

// Takes the figures out of a line such as "Page generated in 0.042 seconds".
void mask_timing(std::string& line) {
  static const RE2 about_the_page(
      R"((?i)\b(generat|render|execut|load|process|creat|cach)(ed|ion|ing)? ?(in|at|on|time|took)\b|\bqueries\b|\b(page|server) time\b)");
  static const RE2 exact_time(
      R"((?i)\d[.,]\d+ ?(s|secs?|seconds?)\b|\d ?(ms|milliseconds?)\b|\d:\d\d:\d\d)");
  static const RE2 figure(R"(\d+([.,]\d+)?)");
  if (line.size() <= longest_stamp && RE2::PartialMatch(line, exact_time) &&
      RE2::PartialMatch(line, about_the_page))
    RE2::GlobalReplace(&line, figure, "0");
}

bool is_an_age(std::string_view text) {
  static const RE2 age(
      R"((?i)\(?(just now|(about |over )?(\d+|an?) ?(sec|second|min|minute|hour|day|week|month|year)s? ago)\)?)");
  return text.size() < longest_stamp && RE2::FullMatch(trim(text), age);
}

// Empties the parameters that hold a session, an anti-forgery token or a signature.
void mask_tokens(std::string& url) {
  static const RE2 token(
      R"((?i)([?&;][\w.-]*(?:token|sectok|nonce|csrf|xsrf|sess|signature|expires)[\w.-]*=)[^&#]{8,})");
  static const RE2 short_token(R"(([?&;](?:sid|sig|tok)=)[^&#]{6,})");
  RE2::GlobalReplace(&url, token, R"(\1)");
  RE2::GlobalReplace(&url, short_token, R"(\1)");
}

// Sites spread their pictures over numbered hosts, such as img1 and img2, and pick one at random.
void mask_shard(std::string& url) {
  static const RE2 shard(R"(^(https?://[a-z-]*)\d\d?(\.[a-z]))");
  RE2::Replace(&url, shard, R"(\1\2)");
}

// A picture of a pixel or two counts visits, and its URL differs each time.
bool is_a_beacon(const Node& node) {
  return equals_any(node["width"], {"0", "1", "2"}) && equals_any(node["height"], {"0", "1", "2"});
}

class ContentWriter {
 public:
  ContentWriter(const Document& document, const Url* base)
      : document_(document), chrome_(chrome_of(document)), base_(base) {}

  std::string write() {
    std::vector<NodeId> block_ends;
    for (NodeId id = 1; id < document_.size();) {
      for (; !block_ends.empty() && block_ends.back() <= id; block_ends.pop_back()) end_line();
      const Node& node = document_[id];
      const bool is_left_out =
          chrome_[id] != 0 || node.is_named("head", "script", "style", "template");
      if (node.is(Node::block) || node.name == "br") {
        end_line();
        block_ends.push_back(node.end);
      }
      if (!is_left_out) node.is_text() ? add_text(id) : add_element(id);
      id = is_left_out ? node.end : id + 1;
    }
    end_line();
    if (!shows_something_) return {};
    for (const auto& [start, size] : last_lines_) {
      std::string line = content_.substr(start, size);
      mask_timing(line);
      content_.replace(start, size, line);
    }
    add_title_and_refresh();
    return std::move(content_);
  }

 private:
  void add_text(NodeId id) {
    std::string_view text = document_[id].text;
    shows_something_ |= id >= noscript_end_ && !trim(text).empty();
    if (id < verbatim_end_) {
      content_ += text;
    } else if (!is_an_age(text)) {
      for (const char c : text) {
        const bool is_space = static_cast<unsigned char>(c) <= ' ';
        if (!is_space || (!line_.empty() && line_.back() != ' ')) line_ += is_space ? ' ' : c;
      }
    }
  }

  void add_element(NodeId id) {
    const Node& node = document_[id];
    if (node.name == "noscript") noscript_end_ = std::max(noscript_end_, node.end);
    if (node.is(Node::preformatted) || node.name == "textarea")
      verbatim_end_ = std::max(verbatim_end_, node.end);
    if (node.is_named("del", "s", "strike")) line_ += "<del>";
    if (node.name == "time") line_ += node["datetime"];
    // The ids that links within a page lead to are often made anew each time.
    if (node.is_named("a", "area") && !node["href"].starts_with('#'))
      add_target(target_of(node["href"]));
    if (node.name == "input" && !equals_any(node["type"], {"hidden", "password"}))
      line_.append(node["value"]).append(node.find("checked") ? "<checked>" : "");
    if (node.is_named("img", "source", "video", "audio", "iframe", "frame", "embed", "object") &&
        !is_a_beacon(node)) {
      for (const std::string_view name : {"src", "data-src", "srcset", "poster", "data"})
        add_source(name, node[name]);
      line_ += node["alt"];
      shows_something_ |= id >= noscript_end_;
    }
  }

  void add_source(std::string_view attribute, std::string_view value) {
    value = trim(value);
    // The others in a set are the same picture in other sizes.
    std::string url = target_of(attribute == "srcset" ? take_word(value) : value);
    mask_shard(url);
    add_target(url);
  }

  void add_target(const std::string& url) {
    if (!url.empty()) targets_.append("<").append(url).append(">");
  }

  std::string target_of(std::string_view href) {
    if (href.empty()) return {};
    std::string url(resolve(href, base_, target_) == UrlStatus::ok ? target_.href() : href);
    if (const size_t hash = href.find('#'); hash != std::string_view::npos && !url.contains('#'))
      url += href.substr(hash);
    mask_tokens(url);
    return url;
  }

  void add_title_and_refresh() {
    bool has_title = false;
    for (NodeId id = 1; id < document_.size(); ++id) {
      const Node& node = document_[id];
      if (node.name == "title" && !std::exchange(has_title, true))
        content_ += text_of(document_, id);
      if (node.name == "meta" && equals_ignoring_case(node["http-equiv"], "refresh"))
        content_ += node["content"];
    }
  }

  void end_line() {
    if (line_.ends_with(' ')) line_.pop_back();
    if (line_.empty() && targets_.empty()) return;
    if (ascii_lower(line_).find("page") != std::string::npos) mask_timing(line_);
    last_lines_.push_front({content_.size(), line_.size()});
    if (last_lines_.size() > closing_lines) last_lines_.pop_back();
    content_.append(line_).append(targets_) += '\n';
    line_.clear();
    targets_.clear();
  }

  const Document& document_;
  const Omissions chrome_;
  const Url* const base_;
  Url target_;
  std::string content_;
  std::string line_;
  std::string targets_;                               // of the line's links and pictures
  std::deque<std::pair<size_t, size_t>> last_lines_;  // starts and sizes, the latest first
  bool shows_something_ = false;
  // Of the element of each sort that the writing is in.
  NodeId verbatim_end_ = 0;
  NodeId noscript_end_ = 0;
};

}  // namespace

std::string comparable_content(const Document& document, const Url* base) {
  return ContentWriter(document, base).write();
}

}  // namespace crawler::inline text
