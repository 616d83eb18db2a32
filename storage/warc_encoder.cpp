#include "storage/warc_encoder.h"

#include <fmt/compile.h>
#include <fmt/format.h>

namespace storage {
namespace {

std::mt19937_64 seeded_engine() {
  std::random_device device;
  std::seed_seq seed{device(), device(), device(), device(), device(), device()};
  return std::mt19937_64(seed);
}

}  // namespace

std::string iso_date(WallTime time) {
  const auto day = std::chrono::floor<std::chrono::days>(time);
  const std::chrono::year_month_day date(day);
  const std::chrono::hh_mm_ss clock(time - day);
  return fmt::format(FMT_COMPILE("{:04}-{:02}-{:02}T{:02}:{:02}:{:02}.{:03}Z"),
                     static_cast<int>(date.year()), static_cast<unsigned>(date.month()),
                     static_cast<unsigned>(date.day()), clock.hours().count(),
                     clock.minutes().count(), clock.seconds().count(), clock.subseconds().count());
}

WarcEncoder::WarcEncoder() : random_(seeded_engine()) {}

std::string WarcEncoder::new_record_id() {
  const uint64_t high = random_();
  const uint64_t low = random_();
  return fmt::format(FMT_COMPILE("<urn:uuid:{:08x}-{:04x}-4{:03x}-{:04x}-{:012x}>"), high >> 32,
                     high >> 16 & 0xffff, high & 0xfff, 0x8000 | low >> 50, low & 0xffff'ffff'ffff);
}

std::string WarcEncoder::encode(const Exchange& exchange, const Payload& payload, Spool& out) {
  block_sha1_.add(exchange.response_head);
  payload.body->read([&](std::string_view bytes) {
    block_sha1_.add_with(payload_sha1_, bytes);
    return true;
  });
  std::string digest = payload_sha1_.finish();
  std::string fields = fmt::format(FMT_COMPILE("WARC-Payload-Digest: {}\r\n"), digest);
  if (!payload.truncation.empty()) {
    fields.append("WARC-Truncated: ").append(payload.truncation).append("\r\n");
  }
  encode_pair("response", fields, exchange, exchange.response_head, &payload, out);
  return digest;
}

void WarcEncoder::encode_revisit(const Exchange& exchange, const Revisit& revisit, Spool& out) {
  const std::string fields = fmt::format(
      "WARC-Profile: http://netpreserve.org/warc/1.1/revisit/{}\r\n"
      "WARC-Refers-To-Target-URI: {}\r\nWARC-Refers-To-Date: {}\r\nWARC-Payload-Digest: {}\r\n{}",
      revisit.was_not_modified ? "server-not-modified" : "identical-payload-digest", revisit.url,
      iso_date(revisit.date), revisit.digest,
      revisit.was_not_modified ? "" : "WARC-Truncated: length\r\n");
  // Replay tools would serve a 304's head, with no content type. Given none, they use the
  // original's.
  const std::string_view head =
      revisit.was_not_modified ? std::string_view("") : exchange.response_head;
  encode_pair("revisit", fields, exchange, head, nullptr, out);
}

void WarcEncoder::encode_pair(std::string_view type, std::string_view own_fields,
                              const Exchange& exchange, std::string_view head,
                              const Payload* payload, Spool& out) {
  std::string shared = fmt::format(FMT_COMPILE("WARC-Date: {}\r\nWARC-Target-URI: {}\r\n"),
                                   iso_date(exchange.date), exchange.url);
  if (!exchange.address.empty()) {
    shared.append("WARC-IP-Address: ").append(exchange.address).append("\r\n");
  }
  if (exchange.over_http2) shared += "WARC-Protocol: h2\r\n";

  // A revisit and its request are nearly all that a recrawl stores.
  const bool must_be_small = payload == nullptr;
  const std::string answer_id = new_record_id();
  encode_record(
      fmt::format(FMT_COMPILE("WARC-Type: {}\r\nWARC-Record-ID: {}\r\n{}{}{}"), type, answer_id,
                  shared, own_fields,
                  head.empty() ? "" : "Content-Type: application/http;msgtype=response\r\n"),
      head, payload, out, must_be_small);
  encode_record(
      fmt::format(
          FMT_COMPILE("WARC-Type: request\r\nWARC-Record-ID: {}\r\n{}WARC-Concurrent-To: {}\r\n"
                      "Content-Type: application/http;msgtype=request\r\n"),
          new_record_id(), shared, answer_id),
      exchange.request, nullptr, out, must_be_small);
}

void WarcEncoder::encode_warcinfo(std::string_view file_name, std::string_view fields, Spool& out) {
  encode_record(fmt::format("WARC-Type: warcinfo\r\nWARC-Record-ID: {}\r\nWARC-Date: {}\r\n"
                            "WARC-Filename: {}\r\nContent-Type: application/warc-fields\r\n",
                            new_record_id(), iso_date(wall_now()), file_name),
                fields, nullptr, out);
}

// The record's block is `block`, followed by the body of `answer` if there is one. Then the block's
// digest has taken them both already.
void WarcEncoder::encode_record(std::string_view fields, std::string_view block,
                                const Payload* answer, Spool& out, bool must_be_small) {
  const Spool nothing;
  const Spool& rest = answer != nullptr ? *answer->body : nothing;
  if (answer == nullptr) block_sha1_.add(block);
  const uint64_t length = block.size() + rest.size();

  const Texture texture = rest.size() > 0 ? answer->texture : Texture::unknown;
  if (must_be_small) {
    gzip_.start_small();
  } else if (texture == Texture::text) {
    rest.read([&](std::string_view sample) {
      gzip_.start(length, sample);
      return false;
    });
  } else {
    gzip_.start(texture == Texture::compressed ? block.size() : length, {});
  }
  gzip_.add(fmt::format(
                FMT_COMPILE("WARC/1.1\r\n{}WARC-Block-Digest: {}\r\nContent-Length: {}\r\n\r\n{}"),
                fields, block_sha1_.finish(), length, block),
            out);
  if (texture == Texture::compressed) gzip_.stop_compressing(out);
  rest.read([&](std::string_view bytes) {
    gzip_.add(bytes, out);
    return true;
  });
  gzip_.finish("\r\n\r\n", out);
}

}  // namespace storage
