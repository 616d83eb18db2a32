// SHA-1 in the form that WARC readers expect.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "storage/spool.h"

struct evp_md_ctx_st;

namespace storage {

class Sha1 {
 public:
  Sha1();

  void add(std::string_view bytes);
  // Adds the bytes to both digests, in little more than the time of one.
  void add_with(Sha1& other, std::string_view bytes);
  // "sha1:" and the digest in base 32. The next digest starts here.
  std::string finish();

 private:
  void start();

  std::unique_ptr<evp_md_ctx_st, void (*)(evp_md_ctx_st*)> context_;
  size_t length_ = 0;
};

std::string digest_of(const Spool& bytes);

}  // namespace storage
