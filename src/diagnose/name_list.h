#pragma once

#include "model/settings.h"

namespace gmd::inline diagnose {

/// A comma-separated list that a leading ^ turns into its opposite, as Open MPI and UCX have.
class NameList {
 public:
  /// An unset list, Open MPI's empty one and UCX's `all` allow everything. Without `can_negate`, a
  /// ^ is part of the first name, as it is to older UCX.
  explicit NameList(const Setting* setting, bool can_negate = true);

  [[nodiscard]] const Setting* setting() const { return setting_; }
  [[nodiscard]] const Words& names() const { return names_; }
  [[nodiscard]] bool names_what_it_allows() const {
    return allows_nothing_ || (!negated_ && !names_.empty());
  }

  /// A ^ anywhere but at the start.
  [[nodiscard]] bool malformed() const;

  /// `spellings` are the names, aliases included, that stand for one thing.
  [[nodiscard]] bool allows(const Words& spellings) const;

  /// The list with as little changed as lets that thing in, under the first of its spellings.
  /// `everything` is what to write when no exclusion is left.
  [[nodiscard]] std::string admitting(const Words& spellings,
                                      const std::string& everything = "") const;

 private:
  const Setting* setting_;
  Words names_;
  bool negated_ = false;
  bool allows_nothing_ = false;
};

}  // namespace gmd::inline diagnose
