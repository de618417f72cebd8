"""Sets the servers, the clients and the faults going, and records the history."""

import itertools
import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass

from torture.estate import running_replica, write_command_config
from torture.history import LeftLock, Recorder, read_history
from torture.life_cycle import live_lives
from torture.nemesis import torment
from torture.rest_clients import read_over_rest, write_in_bursts, write_over_rest
from torture.tables import Tables
from torture.thrift_clients import watch_pointers, write_over_thrift
from undoing import DROPPED, PURGE_LOCKS

_REPLICAS = 3
_SECONDS_TO_NOTICE_DEAD_LOCKS = 40
_LONGEST_STANDSTILL = 150
"""After a lock timeout on PostgreSQL, Hive 4 retries for 100 seconds, which can stall every alter."""

_numbers = itertools.count(1)


@dataclass(frozen=True)
class Plan:
    """A run lasts until it has had at least `commits` acknowledged, and `faults` applied."""

    seed: int
    commits: int
    thrift_writers: tuple
    tables_per_thrift_writer: int
    faults: int = 0
    lanes: tuple = ()
    has_condition: bool = True
    rest_writers_per_replica: int = 2
    commit_mode: str | None = None
    has_bursts: bool = False
    has_lives: bool = False
    has_short_timeouts: bool = False
    """Ends each fault within seconds. Otherwise the gateways keep their default settings."""

    @property
    def call_timeout(self):
        return 3 if self.has_short_timeouts else 30

    @property
    def dead_lock_age(self):
        return 4 if self.has_short_timeouts else 60

    @property
    def longest_dead_lock(self):
        """A lock that was held in mode `lock` is released ten times later than any other."""
        return self.dead_lock_age * (1 if self.has_condition and self.commit_mode != "lock" else 10)

    @property
    def keep_for(self):
        return 8 if self.has_short_timeouts else 60

    @property
    def gateway_settings(self):
        settings = {"commit_mode": self.commit_mode} if self.commit_mode else {}
        if self.has_short_timeouts:
            settings |= {"timeout": f"{self.call_timeout}s", "dead_lock_age": f"{self.dead_lock_age}s"}
            settings |= {"lock_timeout": "2s", "settle_timeout": "10s"}
        return settings


def perform(plan, metastores, directory):
    """Returns the history, which it also leaves in `directory` beside the logs."""
    file = directory / "history.jsonl"
    with ExitStack() as running:
        recorder = Recorder(running.enter_context(file.open("w")))
        db = f"run{next(_numbers)}"
        writers = [
            running.enter_context(kind.running(directory, metastores, db)) for kind in plan.thrift_writers
        ]
        replicas = [
            running.enter_context(
                running_replica(directory / f"gateway-{n}", metastores, plan.gateway_settings, plan.keep_for)
            )
            for n in range(_REPLICAS)
        ]
        guards = [writer.guard for writer in writers] * plan.tables_per_thrift_writer
        tables = Tables(metastores, db, guards, recorder)
        command_config = write_command_config(directory / "commands.yaml", metastores, plan.gateway_settings)
        run = Run(plan, metastores, replicas, db, tables, recorder, command_config)
        run.work(writers)
        run.record_left_locks()
        run.tables.record_lineages()
    return read_history(file.read_text().splitlines())


class Run:
    """What clients and faults share."""

    def __init__(self, plan, metastores, replicas, db, tables, recorder, command_config):
        self.plan = plan
        self.metastores = metastores
        self.replicas = replicas
        self.db = db
        self.tables = tables
        self.recorder = recorder
        self.command_config = command_config
        self.over = threading.Event()

    def work(self, thrift_writers):
        seeds = random.Random(self.plan.seed)
        with ThreadPoolExecutor(max_workers=64) as pool:

            def start(job, *args):
                return pool.submit(job, self, random.Random(seeds.getrandbits(64)), *args)

            lanes = [start(torment, lane) for lane in self.plan.lanes]
            clients = [
                *(
                    start(write_over_rest, replica, number % 2 == 1)
                    for number in range(self.plan.rest_writers_per_replica)
                    for replica in self.replicas
                ),
                *(
                    start(read_over_rest, *reader)
                    for reader in itertools.product(self.replicas, ("lake", "mirror"))
                ),
                *(start(write_over_thrift, writer) for writer in thrift_writers),
                start(watch_pointers),
            ]
            if self.plan.has_bursts:
                clients.append(start(write_in_bursts))
            if self.plan.has_lives:
                clients.append(start(live_lives))
            try:
                self._supervise(lanes, clients)
            finally:
                self.over.set()
        for job in lanes + clients:
            job.result()

    def record_left_locks(self):
        deadline = time.monotonic() + self.plan.longest_dead_lock + _SECONDS_TO_NOTICE_DEAD_LOCKS
        while (locks := self._gateways_locks()) and time.monotonic() < deadline:
            time.sleep(0.2)
        for lock in locks:
            self.recorder.record(LeftLock(lock.tablename, lock.lockid))

    def _gateways_locks(self):
        locks = [lock for db in (self.db, DROPPED, PURGE_LOCKS) for lock in self.metastores.locks(db)]
        return [lock for lock in locks if lock.user == "verglas"]

    def _supervise(self, lanes, clients):
        progress, last_progress = 0, time.monotonic()
        while progress < self.plan.commits or not all(lane.done() for lane in lanes):
            time.sleep(0.1)
            for replica in self.replicas:
                replica.check_alive()
            for job in lanes + clients:
                if job.done():
                    job.result()
            self.tables.replace_full_ones()
            if self.recorder.acknowledged() > progress:
                progress, last_progress = self.recorder.acknowledged(), time.monotonic()
            assert time.monotonic() - last_progress < _LONGEST_STANDSTILL, "commits have come to a standstill"
