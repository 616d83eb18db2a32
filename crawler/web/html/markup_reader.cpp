#include "crawler/web/html/markup_reader.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "crawler/web/html/assets.h"

namespace crawler::inline web {
namespace {

constexpr std::size_t nowhere = std::string_view::npos;

struct PlainAnchor {
  std::string_view href;
  std::size_t size;  // of the whole tag
};

// The form that most links have. `bytes` hold no stop, so their first ">" ends the tag.
std::optional<PlainAnchor> plain_anchor(std::string_view bytes) {
  constexpr std::string_view opening = "<a href=\"";
  if (!bytes.starts_with(opening)) return std::nullopt;
  const std::size_t quote = bytes.find('"', opening.size());
  const std::size_t close = bytes.find('>', quote);
  if (close == nowhere) return std::nullopt;
  return PlainAnchor{bytes.substr(opening.size(), quote - opening.size()), close + 1};
}

// To XML every element holds markup, but in these there is nothing for us.
bool holds_text_in_xml(const Tag& tag) {
  const Element element = tag.element();
  return !tag.self_closing() &&
         (element == Element::script || element == Element::style || element == Element::title);
}

}  // namespace

void MarkupReader::start(Syntax syntax) {
  syntax_ = syntax;
  reading_count_ = 1;
  const Wanted wanted = collector_.wanted();
  const bool wants_details = wanted.labels || wanted.ids || wanted.text || wanted.controls;
  details_ = wants_details ? &collector_.details() : nullptr;
  for (Reading& reading : readings_) {
    reading.tokenizer.reset((wanted.assets ? asset_attributes : 0) |
                            (wants_details ? detail_attributes : 0) |
                            (wanted.controls ? control_attributes : 0) |
                            (wanted.references ? set_of(Attribute::cite) : 0));
    reading.tokenizer.report_text(wants_details);
  }
  readings_[0].context = {};
  readings_[0].in_title = readings_[0].in_style = false;
}

std::string_view MarkupReader::read(std::string_view bytes) {
  while (!bytes.empty() && !collector_.paused()) {
    if (can_skip_tags() && bytes.size() >= TagIndex::least_bytes) {
      read_indexed(bytes);
    } else {
      read_in_step(bytes);
    }
  }
  return bytes;
}

bool MarkupReader::can_skip_tags() const {
  return reading_count_ == 1 && readings_[0].tokenizer.between_tags() &&
         !readings_[0].context.needs_every_tag() && !collector_.wanted().assets &&
         !collector_.wanted().references && (details_ == nullptr || !details_->needs_every_token());
}

void MarkupReader::read_indexed(std::string_view& input) {
  const std::string_view bytes = input;
  const auto position = [&] { return bytes.size() - input.size(); };
  index_.build(bytes);

  const TagIndex::Stop* stop = index_.stops.data();
  while (position() < index_.size && !collector_.paused()) {
    while (stop->offset() < position()) ++stop;
    const std::size_t offset = stop->offset();

    if (stop->opens_tag()) {
      input = bytes.substr(offset);
      if (const auto anchor = plain_anchor(input.substr(0, stop[1].offset() - offset));
          anchor && details_ == nullptr) {
        collector_.add_link(anchor->href, LinkKind::anchor);
        input.remove_prefix(anchor->size);
        ++stop;
        continue;
      }
    } else if (const std::size_t close = input.substr(0, offset - position()).rfind('>');
               close != nowhere) {
      input.remove_prefix(close + 1);
      if (offset == index_.size) return;
    }

    do {
      read_in_step(input);
    } while (!input.empty() && !collector_.paused() && (position() <= offset || !can_skip_tags()));
  }
}

// Tags take effect at a ">", so stepping from one to the next keeps the links of several readings
// in an order that does not depend on where the chunks end.
void MarkupReader::read_in_step(std::string_view& input) {
  if (reading_count_ == 1) return read_token(readings_[0], input);

  const std::size_t close = input.find('>');
  const std::string_view step = close == nowhere ? input : input.substr(0, close + 1);
  input.remove_prefix(step.size());
  const auto take_step = [&](Reading& reading) {
    for (std::string_view rest = step; !rest.empty();) read_token(reading, rest);
  };
  // A reading that is forked in this step begins after it.
  const auto readings = std::span(readings_).first(reading_count_);
  // CSS gives its URLs before the ">", so it goes first.
  const auto styled =
      std::ranges::find_if(readings, [](const Reading& reading) { return reading.in_style; });
  if (styled != readings.end()) take_step(*styled);
  for (auto reading = readings.begin(); reading != readings.end(); ++reading) {
    if (reading != styled) take_step(*reading);
  }
  if (close != nowhere) merge_readings();
}

void MarkupReader::read_token(Reading& reading, std::string_view& input) {
  const char* const from = input.data();
  const Token token = reading.tokenizer.next(input);
  if (reading.in_title) collector_.add_to_title({from, input.data()});
  if (reading.in_style) collector_.add_style({from, input.data()});
  switch (token) {
    case Token::start_tag:
      return on_start_tag(reading);
    case Token::end_tag:
      if (details_ != nullptr) details_->end_tag(reading.tokenizer.tag().element());
      return reading.context.end_tag(reading.tokenizer.tag().element());
    case Token::open_cdata:
      return on_open_cdata(reading);
    case Token::text_end:
      reading.in_style = false;
      if (std::exchange(reading.in_title, false)) collector_.end_title();
      return;
    case Token::text:
    case Token::less_than:
      // While there are several readings, this is most likely a style or a script.
      if (reading_count_ == 1 && reading.context.in_document()) {
        details_->add_text(token == Token::text ? std::string_view(from, input.data()) : "<");
      }
      return;
    case Token::comment:
    case Token::none:
      return;
  }
}

void MarkupReader::on_start_tag(Reading& reading) {
  const Tag& tag = reading.tokenizer.tag();
  const bool in_document = reading.context.in_document();
  collector_.add_tag(tag, in_document);
  if (details_ != nullptr) details_->start_tag(tag);

  Reading* as_text = nullptr;
  if (syntax_ == Syntax::xml) {
    if (holds_text_in_xml(tag)) as_text = &reading;
  } else if (has_trait(tag.element(), holds_text)) {
    as_text = reading.context.surely_html() ? &reading : fork(reading);
  }
  if (as_text != nullptr) {
    as_text->tokenizer.begin_text(tag.element());
    as_text->in_title = tag.element() == Element::title && in_document && collector_.begin_title();
    if (tag.element() == Element::style && collector_.wanted().assets) {
      for (Reading& other : readings_) other.in_style = &other == as_text;
      collector_.begin_style();
    }
    if (as_text != &reading) as_text->context.suppose_html();
  }
  reading.context.start_tag(tag);
}

void MarkupReader::on_open_cdata(Reading& reading) {
  if (syntax_ == Syntax::xml) return reading.tokenizer.begin_cdata();
  if (reading.context.surely_html()) return;
  if (Reading* const as_section = fork(reading)) as_section->tokenizer.begin_cdata();
}

// The caller sets the state of the new reading's tokenizer.
MarkupReader::Reading* MarkupReader::fork(const Reading& reading) {
  if (reading_count_ == max_readings) return nullptr;
  Reading& other = readings_[reading_count_++];
  other.context = reading.context;
  other.in_title = other.in_style = false;
  return &other;
}

void MarkupReader::merge_readings() {
  for (std::size_t i = reading_count_ - 1; i > 0; --i) {
    Reading& later = readings_[i];
    Reading* const same = std::find_if(readings_.data(), &later, [&](const Reading& earlier) {
      return earlier.tokenizer.agrees_with(later.tokenizer);
    });
    if (same == &later) continue;
    same->context.include(later.context);
    same->in_title |= later.in_title;
    same->in_style |= later.in_style;
    if (i != --reading_count_) std::swap(later, readings_[reading_count_]);
  }
}

}  // namespace crawler::inline web
