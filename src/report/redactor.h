// --redact: each user, host and home gets one stand-in, the same wherever it turns up.
#pragma once

#include <set>

#include "model/survey.h"

namespace gmd::inline report {

class Redactor {
 public:
  void add_user(const std::string& name);
  void add_host(const std::string& name);
  void add_home(const std::string& path);

  /// Finds the names in it. Everything is learnt before anything is replaced.
  void learn(Report& report);
  void learn(Survey& survey);

  void replace_names(std::string& text);

 private:
  /// So that n9 comes before n10, and ranges of hosts stay ranges.
  struct ShorterFirst {
    bool operator()(const std::string& left, const std::string& right) const {
      return left.size() != right.size() ? left.size() < right.size() : left < right;
    }
  };

  struct Match {
    std::size_t size = 0;
    std::string stand_in;
  };

  void learn_hosts(const Facts& facts);
  void learn_launch_line(const Words& words);
  void learn_text(std::string_view text);
  void assign_stand_ins();
  [[nodiscard]] Match match_home(std::string_view text) const;
  [[nodiscard]] Match match_host_range(std::string_view text) const;
  [[nodiscard]] Match match_name(std::string_view text) const;

  Words users_;
  std::set<std::string, ShorterFirst> hosts_;  ///< without their domains
  std::set<std::string, ShorterFirst> homes_;
  std::map<std::string, std::string, std::less<>> stand_ins_;
  std::set<std::string, std::less<>> host_stems_;
  std::set<std::string> full_names_;
  bool assigned_ = false;
};

}  // namespace gmd::inline report
