#include "crawler/engine/link_intake.h"

#include <fmt/core.h>

#include "crawler/console/interrupted.h"
#include "crawler/engine/peers.h"
#include "crawler/rules/actions.h"

namespace crawler::inline engine {

using storage::Counter;

namespace {

storage::UrlRow row_for(const Provenance& from) {
  return {.referrer = from.referrer,
          .depth = from.depth,
          .hops = from.hops,
          .kind = from.kind,
          .remote_referrer = std::string(from.referrer == 0 ? from.referrer_url : "")};
}

// The key of a URL in one role, for the caches. That of a plain link is its fingerprint.
dedup::Fingerprint in_role(dedup::Fingerprint url, storage::UrlKind kind, uint64_t more = 0) {
  url.low += static_cast<uint64_t>(kind) + (more << 8);
  return url;
}

// Whether a URL that the job knows may have been met only in a lesser role.
bool may_raise(const Url& url, const Provenance& from) {
  return precedence_of(from.kind) > precedence_of(storage::UrlKind::page) ||
         (from.depth == 0 && from.hops == 0) ||
         (from.kind == storage::UrlKind::page && may_be_guessed(url));
}

}  // namespace

void LinkIntake::add_link(std::string_view href, const Url& base, const Provenance& from,
                          const LinkLabel* label) {
  from_ = from;
  Pending& link = batch_[pending_];
  if (!prepare(href, &base, link)) return;
  if (const std::string guard = guard_of(link.url, label);
      !guard.empty() && rules_->judge_action(link.url, guard)) {
    return leave_out(link, from, Counter::action, guard);
  }
  if (++pending_ == batch_.size()) flush();
}

std::string LinkIntake::guard_of(const Url& url, const LinkLabel* label) const {
  if (label == nullptr || !rules_->carries_credentials(url)) return "";
  const std::optional<std::string> guard = action_in_markup(url, *label);
  // The URL is judged in its turn, and says more if it says anything.
  return guard && !action_in_url(url) ? *guard : "";
}

void LinkIntake::flush() {
  // A known URL may be nearer to a seed than it was.
  const bool may_be_nearer = shared_.has_earlier_pass && rules_->settings().max_depth;
  for (const Pending& link : std::span(batch_).first(std::exchange(pending_, 0))) {
    if (may_be_nearer || may_raise(link.url, from_)) {
      take_at_once(link, from_);
    } else if (!shared_.seen.is_recent(link.fingerprint) && !judge(link, from_) &&
               !goes_elsewhere(link, from_)) {
      admit(link, from_);  // What the set has, has passed the scope before.
    }
  }
}

void LinkIntake::add_unfollowed(std::string_view href, const Url& base, const Provenance& from,
                                const LinkLabel* label) {
  Pending& link = batch_[pending_];
  if (prepare(href, &base, link))
    leave_out(link, from, Counter::nofollow, guard_of(link.url, label));
}

void LinkIntake::add_left_out(const storage::LeftOutRow& left_out) {
  const storage::UrlRow& row = left_out.link;
  const Provenance from{row.referrer, row.depth, row.hops, row.kind, left_out.referrer_url};
  Pending& link = batch_[0];
  if (!prepare(row.url, nullptr, link)) return;
  if (left_out.reason == Counter::nofollow && rules_->settings().obeys_nofollow()) {
    leave_out(link, from, Counter::nofollow);
  } else if (!left_out.guard.empty() && rules_->judge_action(link.url, left_out.guard)) {
    leave_out(link, from, Counter::action, left_out.guard);
  } else {
    take_at_once(link, from);
  }
}

LinkIntake::Arrival LinkIntake::add_neighbour(std::string_view href, const Url* base,
                                              const Provenance& from) {
  Pending link;
  return prepare(href, base, link) ? take_at_once(link, from) : Arrival();
}

void LinkIntake::add_asset(std::string_view href, const Url& base, const storage::UrlRow& owner) {
  Pending& link = batch_[pending_];
  // Under --max-depth even a known URL is taken, since it may be waiting one link too deep.
  if (!prepare(href, &base, link) ||
      (!rules_->settings().max_depth &&
       shared_.recent_links.contains(in_role(link.fingerprint, storage::UrlKind::asset))))
    return;
  const int hops = owner.kind == storage::UrlKind::asset ? owner.hops + 1 : 1;
  take_at_once(link, {owner.row, owner.depth, static_cast<uint8_t>(hops), storage::UrlKind::asset,
                      owner.url});
}

void LinkIntake::add_received(std::string_view url, const Provenance& from) {
  Pending& link = batch_[0];
  if (!prepare(url, nullptr, link)) return;
  if (rules_->settings().max_depth || may_raise(link.url, from)) {
    take_at_once(link, from);
  } else {
    admit(link, from);
  }
}

LinkIntake::Arrival LinkIntake::take_at_once(const Pending& link, const Provenance& from) {
  Arrival arrival{.url = link.url};
  storage::UrlRow row = row_for(from);
  // A seed always gets a row, so that the job can say what became of it.
  if (!row.is_seed()) arrival.refusal = judge(link, from);
  if (arrival.refusal) return arrival;
  if (from.hops > storage::most_hops) {
    leave_out(link, from, Counter::too_many_hops);
    arrival.is_too_far = true;
    return arrival;
  }
  if (goes_elsewhere(link, from)) return arrival;
  arrival.row = admit(link, from);
  if (arrival.row != 0) {
    shared_.seen.remember({link.fingerprint, arrival.row});
  } else {
    arrival.row = row.row = shared_.seen.find(link.fingerprint).value_or(0);
    if (row.row != 0 && (rules_->settings().max_depth || may_raise(link.url, from)))
      shared_.journal.add_shortcut(std::move(row));
  }
  if (from.kind == storage::UrlKind::asset)
    shared_.recent_links.add(in_role(link.fingerprint, from.kind));
  return arrival;
}

bool LinkIntake::prepare(std::string_view href, const Url* base, Pending& link) {
  if (const UrlStatus status = resolve(href, base, link.url); status != UrlStatus::ok) {
    ++counters_[status == UrlStatus::invalid ? Counter::invalid : Counter::other_scheme];
    return false;
  }
  normalise(link.url, rules_->settings());
  link.fingerprint = dedup::fingerprint(link.url.href(), shared_.key);
  shared_.seen.prefetch(link.fingerprint);
  return true;
}

void LinkIntake::leave_out(const Pending& link, const Provenance& from, Counter reason,
                           std::string_view guard) {
  // Under a depth limit, a link from nearer to a seed is worth keeping too.
  const uint64_t depth = rules_->settings().max_depth ? from.depth : 0;
  const dedup::Fingerprint key =
      in_role(link.fingerprint, from.kind,
              static_cast<uint64_t>(reason) + (guard.empty() ? 0 : 128) + (depth << 8));
  const bool is_new = !shared_.recent_links.contains(key);
  // A link to log out is on every page, and is one action.
  if (from.kind != storage::UrlKind::guess && (is_new || reason != Counter::action))
    ++counters_[reason];
  if (!is_new) return;
  if (keeps_left_out_) {
    wait_for_room(from);
    storage::UrlRow row = row_for(from);
    row.url = link.url.href();
    shared_.journal.add_left_out({std::move(row), reason, std::string(guard)});
  }
  // Only now: a page that finds the link in the cache must not be committed before it.
  shared_.recent_links.add(key);
}

std::optional<Refusal> LinkIntake::judge(const Pending& link, const Provenance& from) {
  const Url& url = link.url;
  std::optional<Refusal> refusal =
      rules_->judge(url, role_of({.depth = from.depth, .hops = from.hops, .kind = from.kind}));
  if (!refusal) return std::nullopt;
  leave_out(link, from, refusal->reason);
  if (refusal->reason == Counter::trap && url.authority() != last_trap_host_) {
    const std::string example = fmt::format("{:.200}", url.href());
    if (last_trap_host_.empty()) {
      shared_.console.warn(fmt::format("not following {}: {}", example, refusal->describe()));
    }
    last_trap_host_ = url.authority();
    shared_.store.put(storage::HostTrap{last_trap_host_, example, refusal->detail});
  }
  return refusal;
}

bool LinkIntake::goes_elsewhere(const Pending& link, const Provenance& from) {
  Peers* const peers = shared_.peers;
  if (peers == nullptr) return false;
  const dedup::Fingerprint key = in_role(link.fingerprint, from.kind);
  if (link.url.host() != last_routed_host_) {
    if (peers->has_sent(key)) return true;
    last_routed_host_ = link.url.host();
    last_owner_ = peers->other_owner(link.url);
  }
  // Every worker has all the seeds.
  if (last_owner_ != nullptr && (from.depth > 0 || from.hops > 0)) {
    wait_for_room(from);
    peers->send(shared_.journal, *last_owner_, key, link.url.href(), from);
  }
  return last_owner_ != nullptr;
}

void LinkIntake::wait_for_room(const Provenance& from) {
  if (may_wait_ && admissions_until_check_-- == 0) {
    using Source = Journal::Source;
    admissions_until_check_ = 32;
    if (!shared_.journal.wait_for_room(from.referrer == 0 ? Source::seeds : Source::links)) {
      throw Interrupted();
    }
  }
}

storage::Row LinkIntake::admit(const Pending& link, const Provenance& from) {
  wait_for_room(from);
  storage::Row row = 0;
  const auto queue = [&] {
    storage::UrlRow url = row_for(from);
    url.host = host_id(link.url, shared_.key);
    url.url = link.url.href();
    return row = shared_.journal.add_url(std::move(url),
                                         from.referring_page.value_or(from.referrer_url));
  };
  shared_.seen.admit(link.fingerprint, std::cref(queue));
  return row;
}

}  // namespace crawler::inline engine
