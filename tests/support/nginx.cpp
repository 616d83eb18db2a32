#include "tests/support/nginx.h"

#include <fmt/format.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <stdexcept>

namespace tests {

bool Nginx::installed() {
  return find_program("nginx") && find_program("openssl");
}

Nginx::Nginx(const NginxOptions& options) : tls_name_(options.tls_name) {
  if (options.tls_port != 0) tls_port_.number = options.tls_port;
  if (!options.tls_chain.empty()) {
    write_file(certificate(), options.tls_chain);
    write_file(folder_ / "key.pem", options.tls_key);
  } else if (!tls_name_.empty()) {
    make_certificate();
  }
  write_file(folder_ / "nginx.conf", configuration(options));
  process_ =
      std::make_unique<Process>(Command{.words = {require_program("nginx"), "-p", folder_.path(),
                                                  "-c", "nginx.conf", "-e", "stderr"}});
  if (!eventually([&] { return !process_->running() || answers(); }) || !process_->running()) {
    throw std::runtime_error("nginx did not start: " + process_->messages());
  }
}

std::string Nginx::url(std::string_view target) const {
  return fmt::format("http://127.0.0.1:{}{}", port_.number, target);
}

std::string Nginx::tls_url(std::string_view target) const {
  return fmt::format("https://{}:{}{}", tls_name_, tls_port_.number, target);
}

std::vector<Access> Nginx::take_log() {
  // A request is logged after its answer is sent, but before the one process reads another.
  if (!answers()) throw std::runtime_error("nginx has stopped: " + process_->messages());
  std::vector<Access> log;
  std::ifstream lines(folder_ / "access.log");
  for (Access line; lines >> line.status >> line.scheme >> line.protocol >> line.target;) {
    std::getline(lines >> std::ws, line.authorization);
    log.push_back(line);
  }
  std::filesystem::resize_file(folder_ / "access.log", 0);
  return log;
}

void Nginx::make_certificate() const {
  const Outcome outcome =
      run({.words = {require_program("openssl"), "req", "-x509", "-newkey", "ec", "-pkeyopt",
                     "ec_paramgen_curve:prime256v1", "-nodes", "-days", "2", "-subj",
                     "/CN=" + tls_name_, "-addext", "subjectAltName=DNS:" + tls_name_, "-keyout",
                     folder_ / "key.pem", "-out", certificate()}});
  if (outcome.status != 0) throw std::runtime_error("cannot make a certificate: " + outcome.err);
}

std::string Nginx::configuration(const NginxOptions& options) const {
  std::string tls;
  if (!tls_name_.empty()) {
    tls = fmt::format(
        "listen {}:{} ssl http2 backlog=4096; ssl_certificate certificate.pem; "
        "ssl_certificate_key key.pem;",
        options.is_broad ? "*" : "127.0.0.1", tls_port_.number);
  }
  const bool passes_on = options.upstream_port != 0;
  const std::string upstream =
      passes_on ? fmt::format("upstream web {{ server 127.0.0.1:{}; keepalive 2000; }}",
                              options.upstream_port)
                : "";
  const std::string_view proxy =
      passes_on ? "location / { access_log off; proxy_pass http://web; proxy_http_version 1.1; "
                  "proxy_buffers 8 32k;"
                  "proxy_set_header Connection ''; proxy_set_header Host $http_host; }"
                : "";
  return fmt::format(R"(daemon off;
master_process off;
pid nginx.pid;
events {{ worker_connections {}; }}
http {{
  types {{ text/html html; text/css css; text/plain txt; application/javascript js; }}
  default_type application/octet-stream;
  log_format fields '$status $scheme $server_protocol $request_uri $http_authorization';
  access_log access.log fields;
  log_not_found off;
  client_body_temp_path temp; proxy_temp_path temp; fastcgi_temp_path temp;
  uwsgi_temp_path temp; scgi_temp_path temp;
  sendfile on;
  tcp_nopush on;
  keepalive_requests 1000000;
  {}
  server {{
    listen 127.0.0.1:{};
    {}
    root "{}";
    location = /.ready {{ access_log off; return 204; }}
    {}{}
  }}
}}
)",
                     options.is_broad ? 16'384 : 512, upstream + options.http_directives,
                     port_.number, tls, options.root.string(), proxy, options.directives);
}

bool Nginx::answers() const {
  constexpr std::string_view request = "GET /.ready HTTP/1.0\r\n\r\n";
  const int client = port_.connect();
  char first = 0;
  const bool answered = ::send(client, request.data(), request.size(), MSG_NOSIGNAL) > 0 &&
                        ::recv(client, &first, 1, 0) == 1;
  ::close(client);
  return answered;
}

std::vector<std::string> html_pages(const std::vector<Access>& log) {
  std::vector<std::string> targets;
  for (const auto& line : log) {
    if (line.status == 200 && line.target.ends_with(".html")) targets.push_back(line.target);
  }
  std::sort(targets.begin(), targets.end());
  return targets;
}

}  // namespace tests
