// Writes the records of protocol/records.h. Nothing here allocates, so signal handlers may call it.
#pragma once

#include <concepts>
#include <string_view>

#include "protocol/records.h"

namespace gmd::probe {

/// Must come first. Records go to a copy of standard output, which the MPI cannot redirect.
void start_records(std::string_view nonce, std::string_view host);

/// Counts a gap of the emulator and reports it.
void report_gap(const char* what);
unsigned gap_count();

class Record {
 public:
  explicit Record(std::string_view kind);

  void add(std::string_view text);
  void send();

 private:
  void append(std::string_view text);

  std::array<char, 4096> line_{};  // a pipe takes this much in one piece
  std::size_t size_ = 0;
};

template <class T>
void emit(const T& message) {
  Record record(Message<T>::kName);
  write_value(message, [&](std::string_view text) { record.add(text); });
  record.send();
}

}  // namespace gmd::probe
