#include "crawler/cluster/board.h"

#include <fmt/core.h>

#include "crawler/job/test_limits.h"
#include "crawler/web/ascii.h"

namespace crawler::inline cluster {
namespace {

constexpr const char* replace_script = R"lua(
if tonumber(redis.call('HGET', KEYS[1], 'version') or 0) ~= tonumber(ARGV[1]) then return 0 end
for i = 2, #KEYS do if redis.call('EXISTS', KEYS[i]) == 1 then return 0 end end
redis.call('HSET', KEYS[1], 'version', ARGV[2], 'text', ARGV[3])
return 1)lua";

constexpr const char* renew_script = R"lua(
local heartbeat, starts, statuses, roster = unpack(KEYS)
local worker, folder, start, time, status = unpack(ARGV)
if (redis.call('GET', heartbeat) or folder) ~= folder then return {1, 0} end
if tonumber(redis.call('HGET', starts, worker) or 0) > tonumber(start) then return {2, 0} end
redis.call('SET', heartbeat, folder, 'PX', time)
if status ~= '' then
  redis.call('HSET', starts, worker, start)
  redis.call('HSET', statuses, worker, status)
end
return {0, tonumber(redis.call('HGET', roster, 'version') or 0)})lua";

constexpr const char* release_script = R"lua(
if redis.call('HGET', KEYS[2], ARGV[1]) == ARGV[2] then redis.call('DEL', KEYS[1]) end)lua";

std::string field_of(std::string_view info, const std::string& name) {
  info.remove_prefix(std::min(info.size(), info.find(name + ":")));
  take_until(info, ':');
  return std::string(take_word(info));
}

}  // namespace

std::chrono::milliseconds heartbeat_timeout() {
  return std::chrono::milliseconds(test_limit("heartbeat", 10'000));
}

Board::Board(const RedisAddress& address, const std::string& job)
    : redis_(address), prefix_("bloomcrawl:{" + job + "}:") {
  const std::string info = redis_.call({"INFO", "server"}).text;
  run_ = field_of(info, "run_id");
  started_ = std::chrono::steady_clock::now() -
             std::chrono::seconds(number_of(field_of(info, "uptime_in_seconds")));
  if (const std::string version = field_of(info, "redis_version");
      std::strtod(version.c_str(), nullptr) < 6.2) {
    throw std::runtime_error(fmt::format(
        "Redis at {} has version {}, and a cluster needs 6.2 or later", address.name(), version));
  }
}

Roster Board::roster() {
  return roster_from(redis_.call({"HGET", key("roster"), "text"}).text);
}

bool Board::replace_roster(int64_t replaced, const Roster& roster, const Names& absent) {
  Redis::Command command = {"EVAL", replace_script, std::to_string(1 + absent.size()),
                            key("roster")};
  for (const std::string& worker : absent) command.push_back(key("lease:" + worker));
  command.insert(command.end(),
                 {std::to_string(replaced), std::to_string(roster.version), to_text(roster)});
  return redis_.call(command).number == 1;
}

void Board::put_seeds(const Roster& roster, storage::CrawlReader& database) {
  const std::string seeds = key("seeds:" + roster.seed_digest);
  if (redis_.call({"HLEN", seeds}).number == roster.seed_chunks) return;
  int64_t count = 0;
  for (const storage::SeedChunk& chunk : database.seed_chunks())
    redis_.call({"HSET", seeds, std::to_string(++count), (chunk.typed ? 't' : 'f') + chunk.lines});
}

std::optional<storage::SeedChunk> Board::seed_chunk(const Roster& roster, int64_t id) {
  const std::string text =
      redis_.call({"HGET", key("seeds:" + roster.seed_digest), std::to_string(id)}).text;
  if (text.empty()) return std::nullopt;
  return storage::SeedChunk{id, text[0] == 't', text.substr(1)};
}

Statuses Board::statuses() {
  const std::vector<Redis::Reply> pairs = redis_.call({"HGETALL", key("statuses")}).items;
  Statuses statuses;
  std::vector<Redis::Command> questions;
  for (size_t i = 0; i + 1 < pairs.size(); i += 2)
    statuses[pairs[i].text] = status_from(pairs[i + 1].text);
  for (const auto& [worker, status] : statuses) {
    questions.push_back({"EXISTS", key("lease:" + worker)});
    questions.push_back({"SISMEMBER", key("leave"), worker});
  }
  const std::vector<Redis::Reply> answers = redis_.call_all(questions);
  size_t next = 0;
  for (auto& [worker, status] : statuses) {
    status.is_alive = answers.at(next++).number == 1;
    status.is_asked_to_leave = answers.at(next++).number == 1;
  }
  return statuses;
}

void Board::ask_to_leave(const std::string& worker, bool is_asked) {
  redis_.call({is_asked ? "SADD" : "SREM", key("leave"), worker});
}

int64_t Board::last_start(const std::string& worker) {
  return number_of(redis_.call({"HGET", key("starts"), worker}).text);
}

Board::Heartbeat Board::renew(const std::string& worker, const std::string& folder, int64_t start,
                              const std::string& status) {
  const Redis::Reply reply =
      redis_.call({"EVAL", renew_script, "4", key("lease:" + worker), key("starts"),
                   key("statuses"), key("roster"), worker, folder, std::to_string(start),
                   std::to_string(heartbeat_timeout().count()), status});
  return {static_cast<Renewal>(reply.items.at(0).number), reply.items.at(1).number};
}

void Board::release(const std::string& worker, int64_t start) {
  redis_.call({"EVAL", release_script, "2", key("lease:" + worker), key("starts"), worker,
               std::to_string(start)});
}

}  // namespace crawler::inline cluster
