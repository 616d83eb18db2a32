#include <fmt/core.h>

#include <csignal>
#include <thread>

#include <nlohmann/json.hpp>
#include "crawler/cli/command.h"
#include "crawler/cluster/board.h"
#include "crawler/console/console.h"
#include "crawler/console/figures.h"
#include "crawler/read/json_line.h"

namespace crawler::inline cli {
namespace {

using namespace std::chrono_literals;

Board board_of(const Arguments& arguments) {
  std::signal(SIGPIPE, SIG_IGN);
  return {parse_option(arguments, "cluster", RedisAddress::parse),
          parse_option(arguments, "job", parse_name)};
}

Roster roster_of(Board& board, const Arguments& arguments) {
  Roster roster = board.roster();
  // Its workers may be about to put it back.
  for (int tries = 0; roster.version == 0 && tries < 10; ++tries, roster = board.roster())
    std::this_thread::sleep_for(100ms);
  if (roster.version == 0)
    throw std::runtime_error("Redis has no job named " + required_value(arguments, "job"));
  return roster;
}

Names named_workers(const Arguments& arguments) {
  Names names;
  for (const char* parameter : {"WORKER", "worker"}) {
    for (const std::string& name : values_of(arguments, parameter)) names.insert(name);
  }
  if (names.empty()) throw UsageError("name a worker");
  return names;
}

std::string_view state_of(const std::string& worker, const Status& status, const Roster& roster) {
  if (roster.lost.contains(worker)) return "dropped";
  if (!roster.takes_part(worker))
    return status.is_alive && status.wants_to_join ? "joining" : "left";
  if (roster.has_ended) return "done";
  if (!status.is_alive) return "stopped";
  if (roster.leaving.contains(worker)) return "leaving";
  return status.settled != roster.epoch ? "moving" : status.is_at_rest ? "idle" : "running";
}

int show_status(const Arguments& arguments) {
  Board board = board_of(arguments);
  const Roster roster = roster_of(board, arguments);
  Statuses statuses = board.statuses();
  std::erase_if(statuses, [&](const auto& entry) {
    return !entry.second.is_alive && !roster.folders.contains(entry.first);
  });
  for (const auto& [worker, folder] : roster.folders) statuses[worker];
  const Ring ring(roster.members);
  const std::string_view job_state = roster.has_ended ? "done" : "running";

  constexpr std::string_view row = "{:<16} {:<8} {:>6} {:>13} {:>13} {:>8} {:>11}\n";
  std::string text =
      fmt::format("{}: {}\n", required_value(arguments, "job"), job_state) +
      fmt::format(row, "worker", "state", "share", "fetched", "queued", "pages/s", "backlog");
  Json object = {{"state", job_state}, {"workers", Json::array()}};
  for (const auto& [worker, status] : statuses) {
    const std::string_view state = state_of(worker, status, roster);
    const double rate = status.is_alive ? status.rate : 0;
    const double share = ring.share_of(worker);
    object["workers"].push_back({{"name", worker},
                                 {"state", state},
                                 {"share", std::round(share * 1e4) / 1e4},
                                 {"fetched", status.fetched},
                                 {"queued", status.queued},
                                 {"rate", std::round(rate * 10) / 10},
                                 {"backlog", status.backlog}});
    text += fmt::format(row, printable(worker), state, fmt::format("{:.1f}%", 100 * share),
                        format_count(status.fetched), format_count(status.queued),
                        fmt::format("{:.1f}", rate), format_count(status.backlog));
  }
  fmt::print("{}", is_set(arguments, "json") ? json_line(object) + "\n" : text);
  return 0;
}

int leave(const Arguments& arguments) {
  const Names names = named_workers(arguments);
  Board board = board_of(arguments);
  Roster roster = roster_of(board, arguments);
  for (const std::string& worker : names) {
    if (!roster.folders.contains(worker))
      throw std::runtime_error("the job has no worker named " + worker);
  }

  const auto takes_part = [&](const std::string& worker) { return roster.takes_part(worker); };
  for (; !roster.has_ended && std::ranges::any_of(names, takes_part);
       roster = roster_of(board, arguments)) {
    const auto give_up = [&](const std::string& why) {
      for (const std::string& leaver : names) board.ask_to_leave(leaver, false);
      throw std::runtime_error(why);
    };
    if (std::includes(names.begin(), names.end(), roster.members.begin(), roster.members.end()))
      give_up("no worker would be left to take the sites; Ctrl-C stops the last one");
    const Statuses statuses = board.statuses();
    for (const std::string& worker : roster.participants()) {
      const bool is_stopped = statuses.contains(worker) ? !statuses.at(worker).is_alive
                                                        : board.has_outlasted_old_heartbeats();
      if (is_stopped && board.roster().version == roster.version)
        give_up(worker +
                " is not running, and sites move only while every worker is: start it, or drop it");
    }
    for (const std::string& worker : names)
      board.ask_to_leave(worker, roster.members.contains(worker));
    std::this_thread::sleep_for(100ms);
  }
  for (const std::string& worker : names) board.ask_to_leave(worker, false);
  Console(false).say(
      roster.has_ended
          ? "The job has ended."
          : "The others have the sites now. Keep the folder: it holds the pages fetched so far.");
  return 0;
}

int drop(const Arguments& arguments) {
  const Names names = named_workers(arguments);
  // A worker that was just killed still has a heartbeat, and so may one whose heartbeat Redis has
  // lost.
  const auto deadline = std::chrono::steady_clock::now() + heartbeat_timeout() + 1s;
  for (;; std::this_thread::sleep_for(200ms)) {
    Board board = board_of(arguments);
    const Roster roster = roster_of(board, arguments);
    Statuses statuses = board.statuses();
    const bool may_be_running = !board.has_outlasted_old_heartbeats() ||
                                std::ranges::any_of(names, [&](const std::string& name) {
                                  return statuses[name].is_alive;
                                });
    if (may_be_running && std::chrono::steady_clock::now() < deadline) continue;
    if (board.replace_roster(roster.version, without(roster, names, statuses, board.redis_run()),
                             names))
      break;
  }
  Console(false).say(
      "Dropped. The other workers will crawl those sites again; leave the dropped folder out of "
      "exports.");
  return 0;
}

}  // namespace

Command cluster_command() {
  const Parameter redis{"cluster", "redis://HOST:PORT", "The job's Redis"};
  const Parameter job{"job", "NAME", "The job"};
  const std::vector<Parameter> with_workers = {
      {"WORKER", "", "The workers' names", Form::list},
      redis,
      job,
      {"worker", "NAME", "The same as WORKER", Form::list}};
  return {.name = "cluster",
          .summary = "Look at a crawl over several machines, or take a worker out of it",
          .example = "bloomcrawl cluster status --cluster redis://10.0.0.5 --job news",
          .commands = {
              {"status",
               "Show each worker's share, rate and backlog",
               "bloomcrawl cluster status --cluster redis://10.0.0.5 --job news",
               {redis, job, json_option},
               show_status},
              {"leave", "Have a running worker hand its sites to the others, and exit",
               "bloomcrawl cluster leave --cluster redis://10.0.0.5 --job news w3", with_workers,
               leave},
              {"drop",
               "Give up a worker that is gone for good, so that the others crawl its sites again",
               "bloomcrawl cluster drop --cluster redis://10.0.0.5 --job news w3", with_workers,
               drop}}};
}

}  // namespace crawler::inline cli
