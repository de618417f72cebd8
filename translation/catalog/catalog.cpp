#include "translation/catalog/catalog.h"

#include "hms_client/client.h"
#include "translation/catalog/cache/notification_poller.h"
#include "translation/catalog/commit/lock_sweeper.h"
#include "translation/catalog/commit/table_writer.h"
#include "translation/catalog/dropped/expirer.h"
#include "translation/catalog/locations/shared_folders.h"
#include "translation/catalog/mirror/hive_mirror.h"
#include "translation/catalog/mirror/sweeper.h"
#include "translation/catalog/purge/purger.h"

namespace verglas::catalog {

/// Each part uses only the parts declared before it, so the parts are destroyed in a safe order.
struct Catalog::Parts {
  const config::Catalog settings;
  const std::unique_ptr<hms::Metastore> metastore;
  Warehouse warehouse{settings, *metastore};
  TableCache cache{warehouse};
  TableFolders folders{warehouse};
  TableWriter writer{cache};

  metrics::Counter& loads_in_outage = metrics::counter(
      "verglas_outage_loads_total", "Answers from what was last known, while the metastore was down.",
      {{"catalog", settings.name}});
  metrics::Outcomes commits{"verglas_commits_total",
                            "Commits to tables and views, by how they ended.",
                            {{"catalog", settings.name}},
                            {"committed", "conflict", "refused", "failed", "unknown"}};

  /// The queue is large enough to also hold the read-ahead tasks of plans that have already ended.
  Workers manifest_readers{{{"pool", "manifest"}, {"catalog", settings.name}},
                           {.threads = settings.planning.threads,
                            .tasks = 16 * settings.planning.threads * settings.planning.max_plans}};
  Purger purger{writer};
  HiveFileReader hive_files{warehouse};
  HiveMirror mirror{cache, hive_files};
  std::optional<MirrorSweeper> mirror_sweeper;
  std::optional<Expirer> expirer;
  std::optional<LockSweeper> sweeper;
  std::optional<NotificationPoller> poller;
  std::optional<FolderScanner> scanner;
};

Catalog::Catalog(const config::Catalog& settings)
    : Catalog(settings, std::make_unique<hms::Client>(settings.metastore, settings.name)) {}

Catalog::Catalog(config::Catalog settings, std::unique_ptr<hms::Metastore> metastore)
    : parts_(new Parts{.settings = std::move(settings), .metastore = std::move(metastore)}) {}

Catalog::~Catalog() = default;

const config::Catalog& Catalog::settings() const { return parts_->settings; }

void Catalog::start_background_work() {
  parts_->sweeper.emplace(warehouse());
  parts_->poller.emplace(cache());
  parts_->expirer.emplace(writer(), purger());
  if (settings().hive_tables.are_served()) parts_->mirror_sweeper.emplace(warehouse());
  if (settings().storage.delegates_anywhere()) parts_->scanner.emplace(folders());
}

void Catalog::set_read_only(bool is_read_only) {
  if (parts_->sweeper) parts_->sweeper->set_paused(is_read_only);
  if (parts_->expirer) parts_->expirer->set_paused(is_read_only);
}

void Catalog::set_locations(const std::vector<Location>& roots, const std::vector<config::Grant>& grants) {
  // A cached file may now lie outside the roots.
  if (warehouse().set_locations(roots, grants)) file_cache().clear();
  if (!warehouse().granted_locations().empty() && !parts_->scanner) parts_->scanner.emplace(folders());
}

void Catalog::hurry_deletions() { parts_->purger.hurry(); }
bool Catalog::has_deletions() const { return !parts_->purger.idle(); }
void Catalog::interrupt() { warehouse().interrupt_storage(); }
Cache& Catalog::file_cache() { return cache().files; }
void Catalog::count_commit(std::string_view outcome) const { parts_->commits.count(outcome); }
void Catalog::count_load_in_outage() const { parts_->loads_in_outage.Increment(); }

Warehouse& Catalog::warehouse() { return parts_->warehouse; }
TableCache& Catalog::cache() { return parts_->cache; }
TableFolders& Catalog::folders() { return parts_->folders; }
TableWriter& Catalog::writer() { return parts_->writer; }
HiveFileReader& Catalog::hive_files() { return parts_->hive_files; }
HiveMirror& Catalog::mirror() { return parts_->mirror; }
Purger& Catalog::purger() { return parts_->purger; }
Workers& Catalog::manifest_readers() { return parts_->manifest_readers; }

}  // namespace verglas::catalog
