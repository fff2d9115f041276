// Objects that are built on first use, one of each type, and shared between threads.
//
// There is no mutex, which a fork could copy while it is held. One thread builds at a time, under a
// claim that names its process, so a forked child sees that the claim is nobody's and takes over.
#pragma once

#include <unistd.h>

#include <typeinfo>

#include "sparsepath/runtime/runtime.hpp"

namespace sparsepath {

class Caches {
 public:
  Caches() = default;
  Caches(const Caches&) = delete;
  Caches& operator=(const Caches&) = delete;
  ~Caches() { delete newest_.load(); }

  template <class Cache, class... Arguments>
  const Cache& get(Runtime& runtime, Arguments&... arguments) {
    if (const auto* found = find<Cache>()) return *found;
    const Claim claim(builder_, runtime);
    if (const auto* found = find<Cache>()) return *found;
    const auto cache = std::make_shared<const Cache>(arguments...);
    newest_ = new Entry{typeid(Cache), cache, std::unique_ptr<Entry>(newest_.load())};
    return *cache;
  }

 private:
  struct Entry {
    const std::type_info& type;
    std::shared_ptr<const void> cache;
    std::unique_ptr<Entry> older;
  };

  struct Claim {
    Claim(std::atomic<long>& process, Runtime& runtime) : builder(process) {
      for (const long own = getpid(); builder.exchange(own) == own; std::this_thread::yield()) {
        runtime.poll();  // stay interruptible meanwhile
      }
    }
    ~Claim() { builder = 0; }
    std::atomic<long>& builder;
  };

  template <class Cache>
  const Cache* find() const {
    for (const Entry* entry = newest_; entry != nullptr; entry = entry->older.get()) {
      if (entry->type == typeid(Cache)) return static_cast<const Cache*>(entry->cache.get());
    }
    return nullptr;
  }

  std::atomic<Entry*> newest_{nullptr};
  std::atomic<long> builder_{0};
};

}  // namespace sparsepath
