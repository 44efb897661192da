#include "common/observer.h"

#include <algorithm>
#include <mutex>
#include <utility>

#include "common/objects.h"
#include "common/whereabouts.h"
#include "vendor/cuda.h"

namespace gmd::inline common {
namespace {

using Word = std::uintptr_t;

/// No wrapped function has more parameters. Passing on more than it has does no harm.
using Arguments = std::array<Word, 10>;

enum class Act : std::uint8_t { copy, open, attach, close, question, lookup };

struct Function {
  std::string_view name;  ///< without _v2, _ptds or _ptsz
  Act act;
  std::size_t address = 0;  ///< the positions of its parameters; a copy's target is the first
  std::size_t size = 0;

  [[nodiscard]] bool is_cuda() const { return name.starts_with("cu"); }
};

// clang-format off
constexpr auto kFunctions = std::to_array<Function>({
    {"cuMemcpy", Act::copy, 1, 2},      {"cuMemcpyAsync", Act::copy, 1, 2},
    {"cuMemcpyHtoD", Act::copy, 1, 2},  {"cuMemcpyHtoDAsync", Act::copy, 1, 2},
    {"cuMemcpyDtoH", Act::copy, 1, 2},  {"cuMemcpyDtoHAsync", Act::copy, 1, 2},
    {"cuMemcpyDtoD", Act::copy, 1, 2},  {"cuMemcpyDtoDAsync", Act::copy, 1, 2},
    {"cuMemcpyPeer", Act::copy, 2, 4},  {"cuMemcpyPeerAsync", Act::copy, 2, 4},
    {"cudaMemcpy", Act::copy, 1, 2},    {"cudaMemcpyAsync", Act::copy, 1, 2},
    {"hipMemcpy", Act::copy, 1, 2},     {"hipMemcpyAsync", Act::copy, 1, 2},
    {"hipMemcpyHtoD", Act::copy, 1, 2}, {"hipMemcpyHtoDAsync", Act::copy, 1, 2},
    {"hipMemcpyDtoH", Act::copy, 1, 2}, {"hipMemcpyDtoHAsync", Act::copy, 1, 2},
    {"hipMemcpyDtoD", Act::copy, 1, 2}, {"hipMemcpyDtoDAsync", Act::copy, 1, 2},
    {"hipMemcpyWithStream", Act::copy, 1, 2}, {"hsa_memory_copy", Act::copy, 1, 2},
    {"hsa_amd_memory_async_copy", Act::copy, 2, 4},
    {"hsa_amd_memory_async_copy_on_engine", Act::copy, 2, 4},
    {"cuIpcOpenMemHandle", Act::open},   {"cudaIpcOpenMemHandle", Act::open},
    {"hipIpcOpenMemHandle", Act::open},  {"hsa_amd_ipc_memory_attach", Act::attach},
    {"cuIpcCloseMemHandle", Act::close}, {"cudaIpcCloseMemHandle", Act::close},
    {"cuPointerGetAttribute", Act::question, 2},    {"cuPointerGetAttributes", Act::question, 3},
    {"cudaPointerGetAttributes", Act::question, 1}, {"hipPointerGetAttribute", Act::question, 2},
    {"hipPointerGetAttributes", Act::question, 1},  {"hsa_amd_pointer_info", Act::question, 0},
    {"zeMemGetAllocProperties", Act::question, 1},  {"cuGetProcAddress", Act::lookup}});
// clang-format on

constexpr std::array kLibraries{"libcuda.so", "libcudart.so", "libamdhip64", "libhsa-runtime64",
                                "libze_loader"};

constexpr std::array kOpenTheDriver{"libmpi.", "libmca_common_cuda", "libfabric."};

/// A function has an address for each version, and for each kind of default stream.
constexpr std::size_t kMostWrapped = 192;
constexpr std::size_t kMostOpeners = 16;

struct Wrapped {
  const Function* function = nullptr;
  Word real = 0;
  Word wrapper = 0;
};

std::array<Wrapped, kMostWrapped> wrapped;
std::mutex wrapping;
Listener listener;

/// A runtime calls its driver, and only the outer call counts.
thread_local bool is_nested = false;

Word wrap(std::string_view name, Word real);

void note_copy(const Function& function, const Arguments& words) {
  const auto ask = function.is_cuda() ? ask_cuda : ask_hsa;
  const Whereabouts to = ask(words[0]);
  const Whereabouts from = ask(words[function.address]);
  const Word size = words[function.size];
  if (to == Whereabouts::imported || from == Whereabouts::imported) {
    listener.on_copies({.ipc_bytes = size});
  } else if (to != from) {
    listener.on_copies(to == Whereabouts::host ? Copies{.to_host_bytes = size}
                                               : Copies{.to_device_bytes = size});
  }
}

void note_success(const Function& function, const Arguments& words) {
  if (function.act == Act::open && function.is_cuda())
    note_cuda_import(*reinterpret_cast<Word*>(words[0]), true);
  if (!listener.is_listening()) return;
  if (function.act == Act::open || function.act == Act::attach)
    listener.on_copies({.handles_opened = 1});
  if (function.act == Act::copy) note_copy(function, words);
}

int observe(const Function& function, const Arguments& words, const auto& proceed) {
  if (function.act == Act::lookup) {
    const int status = proceed();
    Word* found = reinterpret_cast<Word*>(words[1]);
    if (status == 0) *found = wrap(reinterpret_cast<const char*>(words[0]), *found);
    return status;
  }
  if (std::exchange(is_nested, true)) return proceed();
  if (function.act == Act::question)
    listener.on_question(reinterpret_cast<const void*>(words[function.address]));
  if (function.act == Act::close) note_cuda_import(words[0], false);
  const int status = proceed();
  if (status == 0) note_success(function, words);
  is_nested = false;
  return status;
}

__attribute__((noinline)) int call_with_words(const Wrapped& it, const Arguments& words) {
  return observe(*it.function, words, [&] {
    return std::apply(
        [&](auto... all) { return reinterpret_cast<int (*)(decltype(all)...)>(it.real)(all...); },
        words);
  });
}

template <std::size_t Slot>
int word_wrapper(Word a, Word b, Word c, Word d, Word e, Word f, Word g, Word h, Word i, Word j) {
  return call_with_words(wrapped[Slot], {a, b, c, d, e, f, g, h, i, j});
}

/// A handle is passed by value, which each architecture does in its own way.
template <std::size_t Slot>
int open_wrapper(Word address, cuda::IpcHandle handle, unsigned flags) {
  const Wrapped& it = wrapped[Slot];
  return observe(*it.function, {address}, [&] {
    return reinterpret_cast<decltype(&open_wrapper<Slot>)>(it.real)(address, handle, flags);
  });
}

template <std::size_t Slot>
Word wrapper_of() {
  if constexpr (Slot < kMostOpeners) return reinterpret_cast<Word>(&open_wrapper<Slot>);
  return reinterpret_cast<Word>(&word_wrapper<Slot>);
}

const Function* find_function(std::string_view name) {
  for (const std::string_view suffix : {"_ptds", "_ptsz", "_v2"}) {
    if (name.ends_with(suffix)) name.remove_suffix(suffix.size());
  }
  const auto* found = std::ranges::find(kFunctions, name, &Function::name);
  const bool is_wanted =
      found != kFunctions.end() && (found->act != Act::question || listener.on_question != nullptr);
  return is_wanted ? found : nullptr;
}

/// Gives `real` back for a function that is not observed.
Word wrap(std::string_view name, Word real) {
  static const auto wrappers = []<std::size_t... Slot>(std::index_sequence<Slot...>) {
    return std::array{wrapper_of<Slot>()...};
  }(std::make_index_sequence<kMostWrapped>());
  const Function* function = real != 0 ? find_function(name) : nullptr;
  if (function == nullptr) return real;
  const std::scoped_lock lock(wrapping);
  const bool opens = function->act == Act::open;
  for (std::size_t slot = opens ? 0 : kMostOpeners; slot < (opens ? kMostOpeners : kMostWrapped);
       ++slot) {
    Wrapped& it = wrapped[slot];
    if (it.real == 0) it = {function, real, wrappers[slot]};
    if (it.real == real || it.wrapper == real) return it.wrapper;
  }
  return real;
}

/// Returns whether it changed anything.
bool wrap_exports(const LoadedObject& library) {
  bool changed = false;
  for (const ElfW(Sym) & symbol : library.symbols()) {
    if (symbol.st_shndx == SHN_UNDEF || ELF64_ST_TYPE(symbol.st_info) != STT_FUNC) continue;
    const Word real = library.base + symbol.st_value;
    const Word wrapper = wrap(library.name_of(symbol), real);
    if (wrapper != real) changed |= library.overwrite(symbol.st_value, wrapper - library.base);
  }
  return changed;
}

void wrap_pointer(const LoadedObject& object, const Word& pointer) {
  const auto* it = std::ranges::find(wrapped, pointer, &Wrapped::real);
  if (it != wrapped.end() && pointer != 0) object.overwrite(pointer, it->wrapper);
}

/// For the references that the loader has bound already.
void wrap_imports(const LoadedObject& object) {
  for (const auto [symbol, slot] : object.references()) {
    if (find_function(object.name_of(*symbol)) != nullptr) wrap_pointer(object, *slot);
  }
}

/// For an MPI that has opened the driver itself, and keeps what dlsym gave it in a table.
void wrap_table(const LoadedObject& object) {
  Word lowest = ~Word{0};
  Word highest = 0;
  for (const Wrapped& it : wrapped) {
    if (it.real != 0) lowest = std::min(lowest, it.real);
    highest = std::max(highest, it.real);
  }
  for (const auto segment : object.data()) {
    for (const Word& word : segment) {
      if (word >= lowest && word <= highest) wrap_pointer(object, word);
    }
  }
}

bool is_named(const LoadedObject& object, const auto& starts) {
  return std::ranges::any_of(
      starts, [&](std::string_view start) { return base_name(object.path).starts_with(start); });
}

}  // namespace

void observe_gpu_libraries(const Listener& chosen, bool mpi_has_started) {
  listener = chosen;
  const std::vector<LoadedObject> objects = loaded_objects();
  bool changed = false;
  for (const LoadedObject& object : objects) {
    // Finding it keeps it loaded, so the addresses stay true.
    if (is_named(object, kLibraries) && find_loaded(base_name(object.path)) != nullptr)
      changed |= wrap_exports(object);
  }
  if (!changed) return;
  for (const LoadedObject& object : objects) {
    wrap_imports(object);
    if (mpi_has_started && is_named(object, kOpenTheDriver)) wrap_table(object);
  }
}

}  // namespace gmd::inline common
