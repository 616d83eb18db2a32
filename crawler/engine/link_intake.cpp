#include "crawler/engine/link_intake.h"

#include <fmt/core.h>

#include "crawler/engine/interrupted.h"
#include "crawler/engine/router.h"

namespace crawler {

using storage::Counter;

namespace {

storage::UrlRow row_for(const Provenance& from) {
  return {.referrer = from.referrer,
          .depth = from.depth,
          .hops = from.hops,
          .kind = from.kind,
          .remote_referrer = std::string(from.referrer == 0 ? from.referrer_url : "")};
}

}  // namespace

void LinkIntake::add_link(std::string_view href, const Url& base, const Provenance& from) {
  from_ = from;
  if (prepare(href, &base, batch_[pending_]) && ++pending_ == batch_.size()) flush();
}

void LinkIntake::flush() {
  for (const Pending& link : std::span(batch_).first(std::exchange(pending_, 0))) {
    if (shared_.has_earlier_pass && shared_.settings.max_depth) {
      take_at_once(link, from_);  // A known URL may be nearer to a seed than it was.
    } else if (!shared_.seen.is_recent(link.fingerprint) && !judge(link.url, Role::link) &&
               !goes_elsewhere(link, from_)) {
      admit(link, from_);  // What the set has, has passed the scope before.
    }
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
      (!shared_.settings.max_depth && shared_.seen.is_recent(link.fingerprint)))
    return;
  const int hops = owner.kind == storage::UrlKind::asset ? owner.hops + 1 : 1;
  take_at_once(link, {owner.row, owner.depth, static_cast<uint8_t>(hops), storage::UrlKind::asset,
                      owner.url});
}

void LinkIntake::add_received(std::string_view url, const Provenance& from) {
  Pending& link = batch_[0];
  if (!prepare(url, nullptr, link)) return;
  if (shared_.settings.max_depth) {
    take_at_once(link, from);
  } else {
    admit(link, from);
  }
}

LinkIntake::Arrival LinkIntake::take_at_once(const Pending& link, const Provenance& from) {
  Arrival arrival{.url = link.url};
  storage::UrlRow row = row_for(from);
  // A seed always gets a row, so that the job can say what became of it.
  if (const Role role = role_of(row); role != Role::seed)
    arrival.refusal = judge(*arrival.url, role);
  if (arrival.refusal) {
    // The detail may point into the URL, which is about to move.
    if (arrival.refusal->reason == Counter::blocklist) arrival.refusal->detail = "its domain";
    return arrival;
  }
  if (from.hops > frontier::most_hops) {
    ++counters_[Counter::too_many_hops];
    arrival.is_too_far = true;
    return arrival;
  }
  if (goes_elsewhere(link, from)) return arrival;
  if ((arrival.row = admit(link, from)) != 0) {
    shared_.seen.remember({link.fingerprint, arrival.row});
    return arrival;
  }
  arrival.row = row.row = shared_.seen.find(link.fingerprint).value_or(0);
  if (row.row != 0 && shared_.settings.max_depth) shared_.frontier.add_shortcut(std::move(row));
  return arrival;
}

bool LinkIntake::prepare(std::string_view href, const Url* base, Pending& link) {
  if (const UrlStatus status = resolve(href, base, link.url); status != UrlStatus::ok) {
    ++counters_[status == UrlStatus::invalid ? Counter::invalid : Counter::other_scheme];
    return false;
  }
  normalise(link.url, shared_.settings);
  link.fingerprint = dedup::fingerprint(link.url.href(), shared_.key);
  shared_.seen.prefetch(link.fingerprint);
  return true;
}

std::optional<Refusal> LinkIntake::judge(const Url& url, Role role) {
  const std::optional<Refusal> refusal = shared_.scope.judge(url, role);
  if (!refusal) return std::nullopt;
  ++counters_[refusal->reason];
  if (refusal->reason == Counter::trap && url.authority() != last_trap_host_) {
    const std::string example = fmt::format("{:.200}", url.href());
    if (last_trap_host_.empty()) {
      shared_.console.warn(fmt::format("not following {}: {}", example, refusal->describe()));
    }
    last_trap_host_ = url.authority();
    shared_.notes.put(std::string(trap_note_prefix) + last_trap_host_,
                      fmt::format("{} {}", example, refusal->detail));
  }
  return refusal;
}

bool LinkIntake::goes_elsewhere(const Pending& link, const Provenance& from) {
  Router* const router = shared_.router;
  if (router == nullptr) return false;
  if (link.url.host() != last_routed_host_) {
    if (router->has_sent(link.fingerprint)) return true;
    last_routed_host_ = link.url.host();
    last_owner_ = router->other_owner(link.url);
  }
  // Every worker has all the seeds.
  if (last_owner_ != nullptr && (from.depth > 0 || from.hops > 0)) {
    wait_for_room(from);
    router->send(
        shared_.frontier, *last_owner_, link.fingerprint,
        {Record::Type::link, link.url.href(), from.referrer_url, from.depth, from.hops, from.kind});
  }
  return last_owner_ != nullptr;
}

void LinkIntake::wait_for_room(const Provenance& from) {
  if (admissions_until_check_-- == 0) {
    using Source = frontier::Frontier::Source;
    admissions_until_check_ = 32;
    if (!shared_.frontier.wait_for_room(from.referrer == 0 ? Source::seeds : Source::links)) {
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
    return row = shared_.frontier.add(std::move(url));
  };
  shared_.seen.admit(link.fingerprint, std::cref(queue));
  return row;
}

}  // namespace crawler
