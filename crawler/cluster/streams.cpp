#include "crawler/cluster/streams.h"

#include <fmt/core.h>

#include "crawler/cluster/parcel.h"

namespace crawler::inline cluster {
namespace {

// Between two workers, so at most about 2 MiB.
constexpr int64_t most_in_transit = 32;
constexpr const char* group = "owner";

}  // namespace

Streams::Streams(Board& board, storage::CrawlReader& database, std::string worker,
                 const Names& peers, std::map<std::string, storage::Receipt>& collected)
    : board_(board), database_(database), worker_(std::move(worker)), collected_(collected) {
  for (const std::string& name : peers) peers_[name];
  read_on_from_collected();
}

void Streams::learn_what_was_delivered() {
  std::vector<Redis::Command> questions;
  for (const auto& [name, peer] : peers_) {
    questions.push_back({"HGET", board_.key("delivered:" + worker_), name});
    questions.push_back({"XLEN", stream(worker_, name)});
  }
  const std::vector<Redis::Reply> answers = board_.redis().call_all(questions);
  size_t next = 0;
  for (auto& [name, peer] : peers_) {
    peer.delivered = std::max(peer.delivered, number_of(answers.at(next++).text));
    if (answers.at(next++).number < peer.posted - peer.delivered) peer.posted = -1;
  }
}

size_t Streams::send() {
  learn_what_was_delivered();
  size_t sent = 0;
  backlog_ = 0;
  for (auto& [name, peer] : peers_) {
    const storage::ParcelTotals made = database_.parcels_to(name);
    if (peer.delivered > made.parcels) {
      throw std::runtime_error(
          fmt::format("{} has had links from this worker that its folder does not hold, so the "
                      "folder is an old copy: "
                      "use the latest, or drop the worker",
                      name));
    }

    if (made.parcels > peer.delivered)
      backlog_ += made.links - database_.parcels_to(name, peer.delivered).links;

    const std::string key = stream(worker_, name);
    std::vector<Redis::Command> commands;
    if (peer.posted < 0)
      commands = {{"DEL", key}, {"XGROUP", "CREATE", key, group, "0", "MKSTREAM"}};
    peer.posted = std::max(peer.posted, peer.delivered);
    for (; peer.posted < std::min(made.parcels, peer.delivered + most_in_transit); ++sent) {
      storage::Parcel parcel = database_.parcel(name, ++peer.posted);
      commands.push_back({"XADD", key, fmt::format("{}-0", peer.posted),
                          std::to_string(parcel.epoch), std::move(parcel.lines)});
    }
    for (const Redis::Reply& reply : board_.redis().call_all(commands)) {
      if (reply.is_error) peer.posted = -1;
    }
  }
  return sent;
}

bool Streams::has_delivered(const Cursors& sent) const {
  return std::ranges::all_of(peers_, [&](const auto& peer) {
    return !sent.contains(peer.first) || peer.second.delivered >= sent.at(peer.first);
  });
}

void Streams::rewind() {
  collected_.clear();
  read_on_from_collected();
}

void Streams::read_on_from_collected() {
  std::vector<Redis::Command> commands;
  for (const auto& [name, peer] : peers_) {
    const storage::Receipt& collected =
        collected_.try_emplace(name, database_.receipt(name)).first->second;
    // A new group has nothing pending from a run that was killed.
    const std::string key = stream(name, worker_);
    commands.push_back({"XGROUP", "DESTROY", key, group});
    commands.push_back(
        {"XGROUP", "CREATE", key, group, fmt::format("{}-0", collected.number), "MKSTREAM"});
  }
  board_.redis().call_all(commands);
}

std::vector<Delivery> Streams::collect() {
  if (peers_.empty()) return {};
  Redis::Command read = {"XREADGROUP", "GROUP", group,
                         worker_,      "COUNT", std::to_string(1 + 16 / peers_.size()),
                         "STREAMS"};
  for (const auto& [name, peer] : peers_) read.push_back(stream(name, worker_));
  read.insert(read.end(), peers_.size(), ">");
  Redis::Reply reply = board_.redis().attempt(read);
  if (reply.is_error) throw Redis::Outage("Redis has lost a stream: " + reply.text);

  std::vector<Delivery> deliveries;
  for (Redis::Reply& found : reply.items) {
    const std::string& key = found.items.at(0).text;
    const auto sender = std::ranges::find_if(
        peers_, [&](const auto& peer) { return stream(peer.first, worker_) == key; });
    storage::Receipt& collected = collected_.at(sender->first);
    for (Redis::Reply& entry : found.items.at(1).items) {
      // A repeat; or one past a gap, which makes its sender start the stream anew.
      if (number_of(entry.items.at(0).text) != collected.number + 1) continue;
      std::vector<Redis::Reply>& fields = entry.items.at(1).items;
      const int64_t epoch = number_of(fields.at(0).text);
      ++collected.number;
      if (fields.at(1).text == end_of_handover) collected.handed_epoch = epoch;
      deliveries.push_back({sender->first, epoch, std::move(fields[1].text), collected});
    }
  }
  return deliveries;
}

void Streams::acknowledge(const Cursors& received, bool even_if_known) {
  std::vector<Redis::Command> commands;
  for (auto& [name, peer] : peers_) {
    const int64_t number = received.at(name);
    if (number == peer.acknowledged && !even_if_known) continue;
    const std::string key = stream(name, worker_);
    commands.push_back({"HSET", board_.key("delivered:" + name), worker_, std::to_string(number)});
    commands.push_back({"XTRIM", key, "MINID", fmt::format("{}-1", number)});
    // No more than this can have been in the stream, repeats included.
    Redis::Command& acknowledgement = commands.emplace_back(Redis::Command{"XACK", key, group});
    for (int64_t id = std::max<int64_t>(number - most_in_transit, 0); id <= number; ++id)
      acknowledgement.push_back(fmt::format("{}-0", id));
    peer.acknowledged = number;
  }
  board_.redis().call_all(commands);
}

}  // namespace crawler::inline cluster
