// Makes WARC 1.1 records, each a gzip member of its own. One encoder to a thread.
#pragma once

#include <random>
#include <string>
#include <string_view>

#include "storage/gzip_writer.h"
#include "storage/rows.h"
#include "storage/sha1.h"
#include "storage/spool.h"

namespace storage {

// A hint, for speed alone.
enum class Texture { unknown, text, compressed };

struct Payload {
  const Spool* body = nullptr;
  std::string_view truncation;  // the WARC-Truncated reason, if the body is not whole
  Texture texture = Texture::unknown;
};

// The response record that holds a revisit's payload.
struct Revisit {
  std::string url;
  WallTime date;
  std::string digest;
  bool was_not_modified = false;  // the server said so with a 304, and sent no payload to compare
};

// 2027-01-31T23:59:59.123Z
std::string iso_date(WallTime time);

class WarcEncoder {
 public:
  WarcEncoder();

  // Appends a response record and its request record. Returns the payload's digest.
  std::string encode(const Exchange& exchange, const Payload& payload, Spool& out);
  // Appends a revisit record and its request record.
  void encode_revisit(const Exchange& exchange, const Revisit& revisit, Spool& out);
  // `fields` are lines of "name: value", each ending in CRLF.
  void encode_warcinfo(std::string_view file_name, std::string_view fields, Spool& out);

 private:
  std::string new_record_id();
  void encode_pair(std::string_view type, std::string_view own_fields, const Exchange& exchange,
                   std::string_view head, const Payload* payload, Spool& out);
  void encode_record(std::string_view fields, std::string_view block, const Payload* answer,
                     Spool& out, bool must_be_small = false);

  GzipWriter gzip_;
  Sha1 block_sha1_;
  Sha1 payload_sha1_;
  std::mt19937_64 random_;
};

}  // namespace storage
