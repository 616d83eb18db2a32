#include "crawler/capture/parser_process.h"

#include <fcntl.h>
#include <malloc.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <system_error>
#include <utility>

#include "storage/file.h"

namespace crawler::inline capture {
namespace {

// A message is a count, that many sizes, and the strings.
using Message = std::vector<std::string>;

bool send_bytes(int socket, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t sent = ::send(socket, bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (sent < 0 && errno != EINTR) return false;
    bytes.remove_prefix(std::max<ssize_t>(sent, 0));
  }
  return true;
}

bool receive_bytes(int socket, std::span<char> space) {
  while (!space.empty()) {
    const ssize_t got = ::recv(socket, space.data(), space.size(), MSG_WAITALL);
    if (got == 0 || (got < 0 && errno != EINTR)) return false;
    space = space.subspan(std::max<ssize_t>(got, 0));
  }
  return true;
}

bool send_message(int socket, const std::vector<std::string_view>& parts) {
  std::vector<size_t> sizes = {parts.size()};
  for (const std::string_view part : parts) sizes.push_back(part.size());
  std::string bytes(storage::bytes_of(sizes.data(), sizes.size()));
  for (const std::string_view part : parts) bytes += part;
  return send_bytes(socket, bytes);
}

std::optional<Message> receive_message(int socket) {
  size_t count = 0;
  if (!receive_bytes(socket, storage::space_of(&count))) return std::nullopt;
  std::vector<size_t> sizes(count);
  if (!receive_bytes(socket, storage::space_of(sizes.data(), count))) return std::nullopt;
  Message parts;
  for (const size_t size : sizes) {
    if (!receive_bytes(socket, parts.emplace_back(size, '\0'))) return std::nullopt;
  }
  return parts;
}

// The first part of a request. The page, its base, its title and the selections follow.
struct Terms {
  size_t memory;
  Syntax syntax;
  Style style;
  bool takes_whole_page;
  bool is_for_comparison;
};

// What the libraries and an ordinary page take.
constexpr size_t base_bytes = 12 << 20;

void limit_memory([[maybe_unused]] rlim_t bytes) {
#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)  // They map terabytes.
  rlimit limit{};
  ::getrlimit(RLIMIT_DATA, &limit);
  limit.rlim_cur = std::min(bytes, limit.rlim_max);
  ::setrlimit(RLIMIT_DATA, &limit);
#endif
}

bool answer(const Message& request) {
  Terms terms{};
  request[0].copy(storage::space_of(&terms).data(), sizeof(terms));
  limit_memory(base_bytes + terms.memory);
  const itimerval patience{
      .it_value = {.tv_sec = 2 + static_cast<time_t>(request[1].size() >> 20)}};
  ::setitimer(ITIMER_PROF, &patience, nullptr);

  const Extraction extraction = extract({request[1], terms.syntax, request[2], request[3]},
                                        {terms.style,
                                         terms.takes_whole_page,
                                         {request.begin() + 4, request.end()},
                                         terms.is_for_comparison});
  bool is_heard = send_message(STDIN_FILENO, {extraction.language, extraction.text});
  for (const std::vector<std::string>& values : extraction.fields) {
    is_heard &= send_message(STDIN_FILENO, {values.begin(), values.end()});
  }
  limit_memory(RLIM_INFINITY);  // The next page may be larger.
  return is_heard;
}

}  // namespace

void convert_to_utf8(std::string& page, std::string_view charset, Transcoder& transcoder) {
  if (const Charset& from = *find_charset(charset); &from != &utf8_charset()) {
    transcoder.append_utf8(page, std::exchange(page, {}), from);
  }
  if (page.starts_with("\uFEFF")) page.erase(0, 3);
}

int serve_parent() {
  ::prctl(PR_SET_DUMPABLE, 0);
  ::prctl(PR_SET_NAME, "bloomcrawl-tree");
  // An ordinary page's memory is kept for the next, and a large one's goes back.
  mallopt(M_MMAP_THRESHOLD, 2 << 20);
  mallopt(M_TRIM_THRESHOLD, 4 << 20);
  if (!send_message(STDIN_FILENO, {})) return 2;
  while (const std::optional<Message> request = receive_message(STDIN_FILENO)) {
    if (!answer(*request)) break;
  }
  return 0;
}

void ParserProcess::start() {
  constexpr const char* failure = "cannot start the process that parses pages";
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    throw std::system_error(errno, std::generic_category(), failure);
  }
  socket_ = ends[0];
  posix_spawn_file_actions_t files;
  ::posix_spawn_file_actions_init(&files);
  ::posix_spawn_file_actions_adddup2(&files, ends[1], STDIN_FILENO);
  for (const int stream : {STDOUT_FILENO, STDERR_FILENO}) {
    ::posix_spawn_file_actions_addopen(&files, stream, "/dev/null", O_WRONLY, 0);
  }
  std::string name = "bloomcrawl";
  std::string argument(parser_argument);
  const std::array<char*, 3> words = {name.data(), argument.data(), nullptr};
  const int error =
      ::posix_spawn(&child_, "/proc/self/exe", &files, nullptr, words.data(), environ);
  ::posix_spawn_file_actions_destroy(&files);
  ::close(ends[1]);
  if (error != 0) throw std::system_error(error, std::generic_category(), failure);
  if (!receive_message(socket_)) throw std::runtime_error(failure);
}

int ParserProcess::reap() {
  int status = 0;
  if (socket_ >= 0) ::close(std::exchange(socket_, -1));
  while (child_ > 0 && ::waitpid(child_, &status, 0) < 0 && errno == EINTR) {
  }
  child_ = 0;
  return status;
}

ParserProcess::Attempt ParserProcess::extract(const PageSource& page,
                                              const ExtractionOptions& options,
                                              Allowance::Share& share, size_t page_bytes) {
  const auto parse = [&] { return try_once(page, options, share.bytes() - page_bytes * own_cost); };
  Attempt attempt = parse();
  if (attempt.death == Death::crash && share.take_all()) attempt = parse();
  return attempt;
}

ParserProcess::Attempt ParserProcess::try_once(const PageSource& page,
                                               const ExtractionOptions& options, size_t memory) {
  if (child_ == 0) start();
  const Terms terms{memory, page.syntax, options.style, options.takes_whole_page,
                    options.is_for_comparison};
  std::vector<std::string_view> request = {storage::bytes_of(&terms), page.utf8, page.base,
                                           page.title};
  request.insert(request.end(), options.selections.begin(), options.selections.end());

  Attempt attempt;
  std::optional<Message> reply =
      send_message(socket_, request) ? receive_message(socket_) : std::nullopt;
  if (reply) attempt.extraction = {std::move(reply->at(0)), std::move(reply->at(1))};
  while (reply && attempt.extraction.fields.size() < options.selections.size()) {
    reply = receive_message(socket_);
    if (reply) attempt.extraction.fields.push_back(std::move(*reply));
  }
  if (reply) return attempt;
  const int status = reap();
  return {.death = WIFSIGNALED(status) && WTERMSIG(status) == SIGPROF ? Death::time : Death::crash};
}

}  // namespace crawler::inline capture
