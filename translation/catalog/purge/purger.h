#pragma once

#include <condition_variable>
#include <deque>
#include <future>
#include <mutex>
#include <stop_token>
#include <string>
#include <vector>

#include "hms_client/model/entries.h"
#include "support/concurrency/workers.h"
#include "support/deadline.h"
#include "support/result.h"

namespace verglas::catalog {

struct TableWriter;
class FileUsers;

/// The files that a drop or a commit has made obsolete. They are deleted unless another entry uses them.
struct Deletion {
  enum class Kind : std::uint8_t { table, view, unlogged_files };

  Kind kind = Kind::table;
  hms::TableName name;
  std::string uuid;
  std::string location;
  /// The last metadata file of a dropped table or view, or the files that have left a table's metadata log.
  std::vector<std::string> metadata_files;
  std::string user;
};

Deletion deletion_of(Deletion::Kind kind, const hms::TableName& name, const auto& stored,
                     const std::string& user) {
  return {.kind = kind,
          .name = name,
          .uuid = stored.metadata->uuid,
          .location = stored.metadata->location,
          .metadata_files = {stored.file},
          .user = user};
}

/// Returns the name that a purge locks while it works. A register locks it too, so no gateway can register
/// the table or view between the purge's search and its deletions.
hms::TableName purge_lock_for(std::string_view uuid);

/// Deletes files in the background, after searching the metastore for other entries that use them. One search
/// runs at a time and serves all the deletions that were waiting, so the metastore's load does not grow with
/// their number. Thread-safe.
class Purger {
 public:
  explicit Purger(TableWriter& writer);

  /// Abandons unfinished deletions, and logs the metadata file of each.
  ~Purger() { stop_.request_stop(); }
  Purger(const Purger&) = delete;
  Purger& operator=(const Purger&) = delete;

  /// Queues a deletion. For a drop, blocks until the deletion has finished, but for ten seconds at most, and
  /// not at all if the last search took longer than that. The deletion continues in the background. A failure
  /// keeps the files and is only logged.
  void submit(Deletion deletion, const Deadline& deadline);

  /// Queues a deletion. The future says whether it has deleted every file that no other entry uses.
  std::future<bool> enqueue(Deletion deletion);

  /// Ends the pauses between searches, for a gateway that is stopping.
  void hurry();

  bool idle() const { return workers_.idle(); }

 private:
  struct Waiting {
    Deletion deletion;
    std::promise<bool> finished;
  };

  bool add_to_waiting_deletion(const Deletion& deletion);
  Clock::time_point time_of_next_search() const;
  std::vector<Waiting> take_batch();
  void run_batch();
  Result<void> search(FileUsers& users, const Deadline& deadline);

  TableWriter& writer_;
  std::stop_source stop_;

  /// Held from before a batch is taken until its search has ended, so that one search runs at a time.
  std::mutex search_turn_;

  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::deque<Waiting> waiting_;
  Clock::duration last_search_took_{};
  Clock::time_point last_search_ended_;
  bool is_hurried_ = false;

  Workers workers_;  ///< This member must be the last, because its tasks use the others.
};

}  // namespace verglas::catalog
