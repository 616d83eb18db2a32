#include "crawler/web/html/page_collector.h"

#include <algorithm>
#include <utility>

#include "crawler/web/ascii.h"
#include "crawler/web/html/assets.h"
#include "crawler/web/html/character_references.h"
#include "crawler/web/html/charset_sniffing.h"
#include "crawler/web/html/raw_text.h"
#include "crawler/web/html/refresh.h"
#include "crawler/web/html/rel.h"
#include "crawler/web/html/utf8.h"

namespace crawler::inline web {
namespace {

// Room for a title of the greatest length that is written wholly in character references.
constexpr std::size_t max_raw_title_bytes = 16 * max_title_bytes;

// For values that are compared with ASCII keywords, and so need no charset.
std::string_view keyword_text(std::string_view raw, std::string& scratch) {
  if (!raw.contains('&')) return raw;
  scratch.clear();
  append_unescaped(scratch, raw, TextPlace::attribute);
  return scratch;
}

}  // namespace

void PageCollector::start(Wanted wanted) {
  wanted_ = wanted;
  details_.start(wanted);
  clear_and_trim(labels_);
  form_actions_.clear();
  begin_style();
  clear_and_trim(hrefs_);
  clear_and_trim(raw_hrefs_);
  clear_and_trim(decoded_hrefs_);
  clear_and_trim(links_);
  clear_and_trim(base_);
  title_.clear();
  has_base_ = has_title_ = paused_ = false;
  declared_charset_ = nullptr;
  page_ = {};
}

void PageCollector::add_tag(const Tag& tag, bool in_document) {
  if (tag.element() == Element::a) details_.end_tag(Element::a);  // Links do not nest.
  const std::size_t links_before = hrefs_.size();
  if (wanted_.assets) add_assets(tag);
  if (const auto cited = tag[Attribute::cite]; cited && wanted_.references)
    add_link(*cited, LinkKind::reference);
  if (wanted_.controls && in_document) add_control(tag);
  const auto href = tag[Attribute::href];
  switch (tag.element()) {
    case Element::a:
    case Element::area:
      if (const auto target = href ? href : tag[Attribute::xlink_href]) {
        add_link(*target, LinkKind::anchor, &tag);
      }
      return;
    case Element::frame:
    case Element::iframe:
      if (const auto src = tag[Attribute::src]) add_link(*src, LinkKind::frame);
      return;
    case Element::link:
      if (!href) return;
      if (const auto rel = keyword_text(tag[Attribute::rel].value_or(""), scratch_);
          names_related_page(rel)) {
        add_link(*href, LinkKind::related, &tag);
      } else if (wanted_.references && hrefs_.size() == links_before && !names_a_service(rel)) {
        add_link(*href, LinkKind::reference, &tag);
      }
      return;
    case Element::base:
      if (href && in_document && !has_base_) set_base(*href);
      return;
    case Element::meta:
      return add_meta(tag);
    default:
      return;
  }
}

void PageCollector::add_link(std::string_view href, LinkKind kind, const Tag* tag) {
  if (href.size() > max_href_bytes) {
    ++page_.overlong_hrefs;
  } else if (hrefs_.size() == max_links_per_page ||
             raw_hrefs_.size() + href.size() > max_link_bytes_per_page) {
    page_.over_limit = paused_ = true;
  } else {
    Href& added = hrefs_.emplace_back();
    added.offset = raw_hrefs_.size();
    added.size = href.size();
    added.kind = kind;
    if (wanted_.labels && tag != nullptr) added.label = details_.add_label(*tag);
    raw_hrefs_.append(href);
  }
}

void PageCollector::add_control(const Tag& tag) {
  if (tag.element() == Element::input) {
    const std::string_view type = keyword_text(tag[Attribute::type].value_or(""), scratch_);
    page_.has_password_field |= equals_ignoring_case(type, "password");
  }
  const auto action = tag[Attribute::action];
  if (!action || action->size() > max_form_action_bytes) return;
  if (form_actions_.size() == max_form_actions) form_actions_.pop_back();
  form_actions_.emplace_back(*action);
}

void PageCollector::add_assets(const Tag& tag) {
  for_each_asset(tag, [&](std::string_view href) { add_asset(href, LinkKind::asset, &tag); });
  if (const auto style = tag[Attribute::style]) {
    CssScanner scanner;
    scan_style(scanner, keyword_text(*style, scratch_));
  }
}

void PageCollector::scan_style(CssScanner& scanner, std::string_view bytes) {
  scanner.feed(bytes, [this](std::string_view href) { add_asset(href, LinkKind::styled); });
}

void PageCollector::add_asset(std::string_view href, LinkKind kind, const Tag* tag) {
  // These name the page itself, or hold their content.
  href = trim(href);
  if (href.empty() || href.starts_with('#') || starts_with_ignoring_case(href, "data:")) return;
  add_link(href, kind, tag);
}

void PageCollector::set_base(std::string_view href) {
  has_base_ = href.size() <= max_href_bytes;
  if (has_base_) {
    base_ = href;
  } else {
    ++page_.overlong_hrefs;
  }
}

void PageCollector::add_meta(const Tag& tag) {
  if (declared_charset_ == nullptr) {
    declared_charset_ = charset_of_meta(tag);
    paused_ |= declared_charset_ != nullptr;
  }
  const auto content = tag[Attribute::content];
  if (!content) return;
  if (const auto name = tag[Attribute::name]) {
    add_robots_meta(page_.directives, keyword_text(*name, scratch_),
                    keyword_text(*content, value_));
  }
  const std::string_view pragma = keyword_text(tag[Attribute::http_equiv].value_or(""), scratch_);
  if (equals_ignoring_case(trim(pragma), "refresh")) {
    add_link(*content, LinkKind::refresh);  // the URL is cut out of it after decoding
  }
}

bool PageCollector::begin_title() {
  return !std::exchange(has_title_, true);
}

void PageCollector::add_to_title(std::string_view bytes) {
  append_collapsing_spaces(title_, bytes, max_raw_title_bytes);
}

void PageCollector::end_title() {
  title_.resize(title_.size() - std::string_view("</title").size());
}

const ScannedPage& PageCollector::finish(const Charset& page, const Charset& collected) {
  decode_hrefs(page, collected);
  links_.resize(hrefs_.size());
  std::transform(hrefs_.begin(), hrefs_.end(), links_.begin(), [this](const Href& href) {
    const std::string& text = href.decoded ? decoded_hrefs_ : raw_hrefs_;
    return ScannedLink{{text.data() + href.offset, href.size}, href.kind};
  });
  page_.links = links_;
  details_.finish(collected, transcoder_, page_);
  if (wanted_.labels) {
    for (const Href& href : hrefs_) labels_.push_back(details_.label(href.label));
    page_.labels = labels_;
  }

  const auto decode_in_place = [&](std::string& href) {
    const std::string_view text = decode_value(href, collected);
    href.clear();
    transcoder_.append_href(href, text, page);
  };
  if (has_base_) {
    decode_in_place(base_);
    page_.base = base_;
  }
  for (std::string& action : form_actions_) decode_in_place(action);
  form_action_views_.assign(form_actions_.begin(), form_actions_.end());
  page_.form_actions = form_action_views_;
  decode_title(collected);
  page_.title = title_;
  page_.charset = page.name;
  return page_;
}

std::string_view PageCollector::decode_value(std::string_view raw, const Charset& collected,
                                             bool has_references) {
  scratch_.clear();
  transcoder_.append_utf8(scratch_, raw, collected);
  if (!has_references) return scratch_;
  value_.clear();
  append_unescaped(value_, scratch_, TextPlace::attribute);
  return value_;
}

void PageCollector::decode_hrefs(const Charset& page, const Charset& collected) {
  std::size_t kept = 0;
  std::size_t total_bytes = 0;
  std::size_t plain_end = plain_until(raw_hrefs_);
  for (Href href : hrefs_) {
    if (plain_end < href.offset) plain_end = plain_until(raw_hrefs_, href.offset);
    if (href.kind == LinkKind::refresh || plain_end < href.offset + href.size) {
      const std::string_view raw(raw_hrefs_.data() + href.offset, href.size);
      std::optional<std::string_view> text =
          decode_value(raw, collected, href.kind != LinkKind::styled);
      if (href.kind == LinkKind::refresh) text = refresh_target(*text);
      if (!text) continue;
      href.decoded = true;
      href.offset = decoded_hrefs_.size();
      transcoder_.append_href(decoded_hrefs_, *text, page);
      href.size = decoded_hrefs_.size() - href.offset;
    }
    // Decoding can make an href many times longer, so the limits apply once more.
    if (href.size > max_href_bytes) {
      decoded_hrefs_.resize(href.offset);
      ++page_.overlong_hrefs;
    } else if (total_bytes + href.size > max_link_bytes_per_page) {
      page_.over_limit = true;
      break;
    } else {
      total_bytes += href.size;
      hrefs_[kept++] = href;
    }
  }
  hrefs_.resize(kept);
}

void PageCollector::decode_title(const Charset& collected) {
  if (plain_until(title_) < title_.size()) {
    scratch_.clear();
    transcoder_.append_utf8(scratch_, title_, collected);
    value_.clear();
    append_unescaped(value_, scratch_, TextPlace::content);
    title_.clear();
    append_collapsing_spaces(title_, value_, max_raw_title_bytes);
  }
  title_.resize(first_bytes(title_, max_title_bytes).size());
  if (title_.ends_with(' ')) title_.pop_back();
}

}  // namespace crawler::inline web
