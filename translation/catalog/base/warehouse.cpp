#include "translation/catalog/base/warehouse.h"

#include "support/system/host.h"
#include "support/telemetry/log.h"
#include "support/text/text.h"
#include "translation/catalog/base/places.h"

namespace verglas::catalog {
namespace {

constexpr auto* default_database = "default";

/// Returns the user name under which the metastore knows this gateway.
std::string own_user(const config::Metastore& settings) {
  if (!settings.user.empty()) return settings.user;
  const auto& principal = settings.kerberos.principal;
  if (!settings.kerberos.enabled || principal.empty()) return process_user();
  return principal.substr(0, principal.find_first_of("/@"));
}

/// Returns `hdfs://host:8020` for `hdfs://host:8020/path`, and `file:` for `file:/path`.
std::string_view file_system_of(std::string_view uri) {
  const auto authority = uri.find("://");
  return uri.substr(0, uri.find('/', authority == std::string_view::npos ? 0 : authority + 3));
}

/// Returns true for `/path`, `hdfs:/path` and `hdfs:///path`.
bool names_no_cluster(std::string_view uri) {
  const auto location = Location::parse(uri);
  return uri.starts_with('/') || (location && location->scheme == "hdfs" && location->authority.empty());
}

/// Puts `uri`, which names no cluster, on the file system of `example`. Returns `uri` unchanged if it has the
/// `hdfs` scheme and `example` is not on HDFS.
std::string on_file_system_of(std::string_view example, std::string_view uri) {
  if (uri.starts_with('/')) return fmt::format("{}{}", file_system_of(example), uri);
  if (Location::parse(example).value_or(Location()).scheme != "hdfs") return std::string(uri);
  return fmt::format("{}/{}", file_system_of(example), Location::parse(uri).value_or(Location()).path);
}

std::vector<Location> locations_of(const std::vector<config::Grant>& grants) {
  std::vector<Location> all;
  for (const auto& grant : grants) all.insert(all.end(), grant.locations.begin(), grant.locations.end());
  return all;
}

}  // namespace

Warehouse::Warehouse(const config::Catalog& its_settings, hms::Metastore& its_metastore)
    : settings(its_settings),
      metastore(its_metastore),
      user(own_user(settings.metastore)),
      location_(settings.warehouse),
      roots_(settings.locations),
      granted_(locations_of(settings.grants)) {
  if (!settings.hive_tables.are_served()) return;
  const auto root = Location::parse(settings.hive_tables.mirror).value();
  mirror_storage_.emplace(settings.storage, std::vector{root}, settings.name, nullptr, stop());
  mirror_ = mirror_storage_->confine(settings.hive_tables.mirror).value_or(root);
}

Result<std::string> Warehouse::location() {
  if (const std::scoped_lock lock(mutex_); !location_.empty()) return location_;
  const auto learnt = TRY(ask_for_location());
  const std::scoped_lock lock(mutex_);
  if (location_.empty()) {
    location_ = learnt;
    log::info("learnt the warehouse from the metastore", {{"catalog", settings.name}, {"warehouse", learnt}});
  }
  return location_;
}

Result<std::string> Warehouse::ask_for_location() {
  // If a folder for external tables is set, Hive 4 refuses to create them in the managed warehouse folder.
  auto folder = TRY(metastore.setting("hive.metastore.warehouse.external.dir"));
  if (folder.empty()) folder = TRY(metastore.setting("hive.metastore.warehouse.dir"));
  if (folder.empty() || names_no_cluster(folder)) {
    // A path without a cluster is on the metastore's default file system. The location of the default
    // database shows which file system that is.
    auto reply = metastore.get_database(default_database);
    if (!reply && reply.error().kind == hms::CallErrorKind::denied) {
      return fail(
          ErrorKind::unavailable,
          "The gateway may not read the metastore's default database, which shows where its warehouse "
          "is; set `warehouse` (--warehouse)");
    }
    const auto database = TRY(std::move(reply));
    const auto example = database ? database->location.value_or("") : "";
    folder = folder.empty() ? example : on_file_system_of(example, folder);
  }
  if (Location::parse(folder)) return folder;
  return fail(ErrorKind::unavailable,
              "The metastore's warehouse \"{}\" is not an absolute URI; set `warehouse` (--warehouse)",
              folder);
}

Result<const storage::Storage*> Warehouse::storage() {
  std::unique_lock lock(mutex_);
  if (has_new_roots_ && roots_.empty() && location_.empty()) {
    lock.unlock();
    const auto learnt = location();
    lock.lock();
    if (!learnt && storage_) return &*storage_;
    if (!learnt) return fail(learnt.error());
  }
  if (!has_new_roots_) return &*storage_;
  auto roots = roots_;
  if (roots.empty()) roots.push_back(TRY(Location::parse(location_)));
  if (storage_) {
    storage_->set_roots(roots);
  } else {
    storage_.emplace(
        settings.storage, roots, settings.name,
        [this]() -> Result<Location> { return Location::parse(TRY(location())); }, storage_stop_.get_token());
  }
  has_new_roots_ = false;
  return &*storage_;
}

bool Warehouse::set_locations(std::vector<Location> roots, const std::vector<config::Grant>& grants) {
  const std::scoped_lock lock(mutex_);
  granted_ = locations_of(grants);
  if (roots == roots_) return false;
  roots_ = std::move(roots);
  has_new_roots_ = true;
  // Some callers rely on `storage` never failing once it has succeeded. Until the warehouse is known, a
  // reload that removes `locations` therefore allows nothing.
  if (storage_) storage_->set_roots(roots_);
  return true;
}

std::vector<Location> Warehouse::granted_locations() {
  const std::scoped_lock lock(mutex_);
  return granted_;
}

Result<const storage::Storage*> Warehouse::storage_of_manifest(std::string_view uri) {
  if (mirror_storage_ && mirror_storage_->confine(uri)) return &*mirror_storage_;
  return storage();
}

bool Warehouse::overlaps_mirror(const Location& folder) const { return mirror_ && overlap(*mirror_, folder); }

Result<void> Warehouse::check_location(std::string_view uri) {
  TRY(TRY(storage())->confine(uri));
  return {};
}

std::string Warehouse::location_for_metastore(const std::string& uri) {
  if (!names_no_cluster(uri)) return uri;
  if (const auto& default_fs = settings.storage.default_file_system; !default_fs.empty()) {
    return on_file_system_of(default_fs, uri);
  }
  const auto files = storage();
  const auto place = files ? (*files)->confine(uri) : fail(files.error());
  if (!place || place->scheme != "hdfs") return uri;
  // The cluster is spelt as in the warehouse's location. The gateway's configuration may give a nameservice a
  // name that Hadoop does not know.
  return on_file_system_of(location().value_or(""), "hdfs:///" + place->path);
}

Result<void> Warehouse::check_metastore(const std::stop_token& cancel) {
  if (has_just_answered()) return {};
  // A denial is an answer too, so it shows that the metastore and its database work.
  const auto reply = metastore.get_database(default_database, cancel);
  if (!reply && reply.error().kind != hms::CallErrorKind::denied) return fail(reply.error());
  return {};
}

Result<hms::Database> Warehouse::find_database(const Namespace& ns) {
  auto database = TRY(metastore.get_database(TRY(stored_name(ns))));
  if (!database) return fail(no_such(ns));
  return std::move(*database);
}

Result<std::string> Warehouse::folder_of(const hms::Database& database) {
  if (database.location) return std::string(text::without_trailing_slashes(*database.location));
  const auto warehouse = TRY(location());
  return fmt::format("{}/{}.db", text::without_trailing_slashes(warehouse), folder_name_for(database.name));
}

}  // namespace verglas::catalog
