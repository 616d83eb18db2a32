// A large array of plain values that starts as zeros.
#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <cstring>
#include <new>
#include <span>
#include <utility>

namespace dedup {

inline void prefetch_line(const void* address) {
  __builtin_prefetch(address);
  asm volatile("");  // Or GCC finds that a caller has no effect, and removes the calls to it.
}

// Unless it is small, its memory comes straight from the kernel: a page costs nothing until it is
// touched, and all of it goes back at once, where the heap would keep holes.
template <class T>
class ZeroedArray {
 public:
  ZeroedArray() = default;
  explicit ZeroedArray(size_t size) {
    const size_t bytes = size * sizeof(T);
    void* memory = bytes < least_mapped ? std::memset(::operator new(bytes, cache_line), 0, bytes)
                                        : ::mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                                                 MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) throw std::bad_alloc();
    values_ = {static_cast<T*>(memory), size};
  }
  ZeroedArray(ZeroedArray&& other) noexcept : values_(std::exchange(other.values_, {})) {}
  ZeroedArray& operator=(ZeroedArray&& other) noexcept {
    std::swap(values_, other.values_);
    return *this;
  }
  ~ZeroedArray() {
    if (values_.size_bytes() < least_mapped) {
      ::operator delete(values_.data(), cache_line);
    } else {
      ::munmap(values_.data(), values_.size_bytes());
    }
  }

  // For an array that is used all over and at random, which would otherwise miss the TLB each time.
  void prefer_huge_pages() const {
    if (values_.size_bytes() >= least_mapped)
      ::madvise(values_.data(), values_.size_bytes(), MADV_HUGEPAGE);
  }

  // Gives back the whole pages past an index, which read as zeros again.
  void release_from(size_t index) const {
    const auto page = static_cast<size_t>(::getpagesize());
    const size_t kept = (index * sizeof(T) + page - 1) / page * page;
    if (values_.size_bytes() >= least_mapped && kept < values_.size_bytes())
      ::madvise(values_.data() + kept / sizeof(T), values_.size_bytes() - kept, MADV_DONTNEED);
  }

  void prefetch(size_t index) const { prefetch_line(values_.data() + index); }

  T& operator[](size_t index) const { return values_[index]; }
  std::span<T> span() const { return values_; }
  size_t size() const { return values_.size(); }

 private:
  static constexpr size_t least_mapped = 16 << 10;
  static constexpr std::align_val_t cache_line{64};

  std::span<T> values_;
};

}  // namespace dedup
