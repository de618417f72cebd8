#pragma once

#include <optional>
#include <string_view>

#include "config/entries.h"
#include "hms_client/entries.h"
#include "hms_client/failure.h"

namespace verglas::hive {

/// A poorer copy of a table that the metastore may take. The pointer in it is always exact.
struct Concession {
  hms::Table entry;
  std::string_view warning;
};

/// What to send after `refused` was turned down for `cause`, if there is anything left to give up. `stored`
/// is the entry that the metastore has, or a blank one. Conceding again and again comes to an end.
std::optional<Concession> concede(hms::Table refused, const hms::Table& stored, hms::Cause cause,
                                  config::RefusedColumns policy);

}  // namespace verglas::hive
