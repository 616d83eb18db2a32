#include "crawler/text/rendering.h"

#include <fmt/core.h>

#include <charconv>
#include <utility>

#include "crawler/text/grid.h"
#include "crawler/web/ascii.h"

namespace crawler::inline text {
namespace {

// Highlighters name it in a class of the code, of the `pre`, or of a wrapper.
std::string_view language_of(const Document& document, NodeId pre) {
  const NodeId parent = document[pre].parent;
  for (const NodeId id :
       {std::min(pre + 1, document[pre].end - 1), pre, parent, document[parent].parent}) {
    for (std::string_view classes = document[id]["class"]; !(classes = trim(classes)).empty();) {
      std::string_view name = take_word(classes);
      const std::string_view kind = take_until(name, '-');
      if (name.starts_with("source-")) take_until(name, '-');
      const bool is_clean = std::ranges::all_of(name, [](char c) {
        return is_ascii_alphanumeric(c) || c == '+' || c == '#' || c == '-';
      });
      if ((kind == "language" || kind == "lang" || kind == "highlight") && is_clean &&
          !name.empty() && name != "default" && name != "none") {
        return name;
      }
    }
  }
  return {};
}

template <class IsOmitted>
std::string verbatim_text(const Document& document, NodeId root, IsOmitted is_omitted) {
  std::string text;
  for (NodeId id = root + 1; id < document[root].end;) {
    const Node& node = document[id];
    if (node.name == "br" || (node.is(Node::block) && !text.empty() && !text.ends_with('\n')))
      text += '\n';
    text += node.text;
    id = is_omitted(id) ? node.end : id + 1;
  }
  return text;
}

class Renderer {
 public:
  Renderer(const Document& document, const Omissions& omitted, Style style, const Url* base)
      : document_(document), omitted_(omitted), style_(style), base_(base) {}

  std::string render(NodeId root) {
    TextWriter out(style_);
    add(root, out);
    return out.finish();
  }

 private:
  bool is_markdown() const { return style_ == Style::markdown; }

  void add(NodeId id, TextWriter& out) {
    const Node& node = document_[id];
    if (omitted_[id] != 0) {
      if (node.is(Node::block)) out.end_paragraph();
    } else if (node.is_text()) {
      out.add_words(node.text, in_code_);
    } else if (node.is(Node::block)) {
      add_block(id, out);
    } else {
      add_phrase(id, out);
    }
  }

  void add_children(NodeId parent, TextWriter& out) {
    document_.for_each_child(parent, [&](NodeId id) { add(id, out); });
  }

  void add_phrase(NodeId id, TextWriter& out) {
    const Node& node = document_[id];
    if (node.name == "br") return out.force_line();
    if (node.name == "math" && !node["alttext"].empty())
      return out.add_words(node["alttext"], true);
    if (node.name == "sup" && !is_markdown() && out.follows_a_digit()) out.add_words("^");
    if (node.name == "img") {
      if (const auto url = target_of(node.find("data-src").value_or(node["src"])))
        out.add_image(node["alt"], *url);
      return;
    }
    const bool was_in_code = std::exchange(in_code_, in_code_ || node.is(Node::code));
    if (const auto url = node.name == "a" ? target_of(node["href"]) : std::nullopt) {
      out.open_link(*url);
      link_ = url;
    } else if (!in_code_ && node.is_named("b", "strong")) {
      out.open_span("**", "**");
    } else if (!in_code_ && node.is_named("i", "em")) {
      out.open_span("*", "*");
    } else if (!in_code_ && node.is_named("del", "s", "strike")) {
      out.open_span("~~", "~~");
    } else if (node.is_named("sup", "sub")) {
      out.open_span(fmt::format("<{}>", node.name), fmt::format("</{}>", node.name));
    } else {
      add_children(id, out);
      in_code_ = was_in_code;
      return;
    }
    add_children(id, out);
    out.close_span();
    if (node.name == "a") link_.reset();
  }

  std::optional<std::string> target_of(std::string_view href) {
    href = trim(href);
    if (!is_markdown() || href.empty()) return std::nullopt;
    const UrlStatus status = resolve(href, base_, target_);
    if (status == UrlStatus::ok) return std::string(target_.href());
    const size_t sign = href.find_first_of(":/?#&");
    const bool is_relative =
        sign == std::string_view::npos || (href[sign] != ':' && href[sign] != '&');
    if (starts_with_ignoring_case(href, "mailto:") || starts_with_ignoring_case(href, "ftp:") ||
        (base_ == nullptr && is_relative)) {
      return std::string(href);
    }
    return std::nullopt;
  }

  void add_block(NodeId id, TextWriter& out) {
    const Node& node = document_[id];
    if (node.is(Node::preformatted)) {
      return out.add_code_block(
          verbatim_text(document_, id, [&](NodeId inner) { return omitted_[inner] != 0; }),
          language_of(document_, id));
    }
    if (node.is_named("ul", "ol", "menu")) return add_list(id, out);
    out.end_paragraph();
    in_one_line_ ? add_children(id, out) : add_structure(id, out);
    out.end_paragraph();
  }

  void add_structure(NodeId id, TextWriter& out) {
    const Node& node = document_[id];
    if (node.is(Node::heading)) {
      const std::string words = one_line(id, " ");
      const size_t level = is_markdown() && !words.empty() ? node.name[1] - '0' : 0;
      out.add_verbatim(std::string(level, '#').append(level > 0 ? " " : "").append(words));
    } else if (node.name == "hr") {
      out.add_verbatim(is_markdown() ? "***" : "");
    } else if (node.name == "blockquote" && is_markdown()) {
      out.indent("> ", "> ");
      add_children(id, out);
      out.outdent();
    } else if (const Grid grid = grid_of(document_, id); !grid.rows.empty()) {
      add_grid(grid, out);
    } else {
      add_children(id, out);
    }
  }

  void add_list(NodeId list, TextWriter& out) {
    const Node& node = document_[list];
    const std::string_view start = node["start"];
    unsigned number = 1;
    std::from_chars(start.begin(), start.end(), number);
    // Only a list that counts from 1 can follow a line of text without an empty one.
    const bool is_nested = document_[node.parent].is_named("li", "ul", "ol") && number == 1;
    is_nested ? out.end_line() : out.end_paragraph();
    // Two lists in a row are one, unless their marks differ.
    const size_t written = out.bytes_written();
    const bool follows_list = !in_one_line_ && dotted_list_end_ == written;
    const char mark = follows_list ? ')' : '.';
    document_.for_each_child(list, [&](NodeId id) {
      if (document_[id].name != "li" || omitted_[id] != 0) return add(id, out);
      const std::string marker =
          node.name == "ol" ? fmt::format("{}{} ", number++ % 1'000'000'000, mark) : "- ";
      out.end_line();
      out.indent(is_markdown() ? marker : "", std::string(is_markdown() ? marker.size() : 0, ' '));
      add_children(id, out);
      out.outdent();
      out.end_line();
    });
    if (node.name == "ol" && !follows_list && !in_one_line_ && out.bytes_written() > written)
      dotted_list_end_ = out.bytes_written();
    const bool is_last =
        node.end == document_[node.parent].end ||
        (node.end + 1 == document_[node.parent].end && trim(document_[node.end].text).empty());
    if (!is_nested || !is_last) out.end_paragraph();
  }

  std::string one_line(NodeId id, std::string_view line_break) {
    TextWriter line(style_, line_break);
    in_one_line_ = true;
    const bool is_linked = link_.has_value();
    if (is_linked) line.open_link(*link_);
    add_children(id, line);
    if (is_linked) line.close_span();
    in_one_line_ = false;
    return line.finish();
  }

  void add_grid(const Grid& grid, TextWriter& out) {
    if (grid.caption != 0) add(grid.caption, out);
    std::string lines;
    bool has_content = false;

    for (const std::vector<NodeId>& row : grid.rows) {
      if (omitted_[document_[*std::ranges::max_element(row)].parent] != 0) continue;
      const bool is_first = lines.empty();
      // A short row needs no padding, unless it is the first.
      for (size_t column = 0; column < (is_first && is_markdown() ? grid.columns : row.size());
           ++column) {
        const NodeId id = column < row.size() ? row[column] : 0;
        const std::string cell =
            id == 0 || omitted_[id] != 0 ? "" : one_line(id, is_markdown() ? "<br>" : " ");
        has_content |= !cell.empty();
        lines += is_markdown() ? "| " : column > 0 ? "\t" : "";
        for (const char c : cell) lines.append(c == '|' && is_markdown() ? "\\" : "") += c;
        if (is_markdown()) lines += ' ';
      }
      lines += is_markdown() ? "|\n" : "\n";
      if (!is_first || !is_markdown()) continue;
      for (size_t column = 0; column < grid.columns; ++column) lines += "| --- ";
      lines += "|\n";
    }
    if (has_content) out.add_verbatim(lines);
  }

  const Document& document_;
  const Omissions& omitted_;
  const Style style_;
  const Url* const base_;
  Url target_;
  std::optional<std::string> link_;        // that is open
  std::optional<size_t> dotted_list_end_;  // in the text, of the last list with marks such as "1."
  bool in_code_ = false;
  bool in_one_line_ = false;
};

}  // namespace

std::string render(const Document& document, NodeId root, const Omissions& omitted, Style style,
                   const Url* base) {
  return Renderer(document, omitted, style, base).render(root);
}

std::string text_of(const Document& document, NodeId id) {
  const auto is_code = [&](NodeId inner) { return document[inner].is_named("script", "style"); };
  if (is_code(id) || document[id].is(Node::preformatted))
    return verbatim_text(document, id, is_code);
  TextWriter out(Style::plain, " ");
  std::vector<NodeId> block_ends;
  for (NodeId inner = id + 1; inner < document[id].end;
       inner = is_code(inner) ? document[inner].end : inner + 1) {
    for (; !block_ends.empty() && block_ends.back() <= inner; block_ends.pop_back()) out.end_line();
    const Node& node = document[inner];
    if (node.is(Node::block) || node.name == "br") {
      out.end_line();
      block_ends.push_back(node.end);
    }
    out.add_words(node.text);
  }
  return out.finish();
}

}  // namespace crawler::inline text
