"""The servers of a run."""

import threading
import time
from contextlib import ExitStack, contextmanager, suppress

import yaml
from hive_metastore.ttypes import NoSuchLockException
from pyiceberg.exceptions import NoSuchNamespaceError
from thrift.Thrift import TException

from database_faults import LOCK_WAIT_SECONDS
from env.gateway import Gateway
from env.metastore import EVENT_LOG, Metastore
from env.reserved_port import reserve_port
from env.stop_before_send import StopBeforeSend
from hive_side import HiveSide
from torture.relay import Relay

# The metastore reports a database as missing if it cannot reach its SQL database.
THRIFT_FAILURES = (TException, OSError, NoSuchNamespaceError)

MAX_STALENESS = 0.5
_MIRROR = {
    "read_only": True,
    "cache": {"max_staleness": f"{MAX_STALENESS * 1000:.0f}ms", "outage_staleness": "1m"},
}


class Metastores:
    """Two instances on one database, of which one at most is ever down."""

    def __init__(self, instances):
        self.instances = instances
        self.warehouse = instances[0].warehouse
        self.database = instances[0].database
        self.is_database_sound = True
        self.database_faults_begun = 0

    def ask(self, question, *args):
        """Calls a method of `HiveSide` on each instance in turn, until one answers."""
        for hive in map(HiveSide, self.instances * 20):
            with suppress(*THRIFT_FAILURES):
                return question(hive, *args)
            time.sleep(0.1)
        return question(HiveSide(self.instances[0]), *args)

    def locks(self, db):
        return self.ask(HiveSide.locks, db)

    def release(self, locks):
        for lock in locks:
            self.ask(_unlock_if_present, lock.lockid)


def _unlock_if_present(hive, lock_id):
    with suppress(NoSuchLockException):
        hive.unlock(lock_id)


@contextmanager
def running_metastores(directory, version, database_type):
    with ExitStack() as running:
        database = running.enter_context(database_type(directory))
        database.limit_lock_waits(LOCK_WAIT_SECONDS)
        shared = {
            "version": version,
            "database": database,
            "warehouse": f"file://{directory}/warehouse",
            "settings": EVENT_LOG,
        }
        instances = [
            Metastore(directory / f"metastore-{n}", port=_own_port(running), **shared) for n in (1, 2)
        ]
        yield Metastores([running.enter_context(instance) for instance in instances])


class Replica:
    """A gateway and its network. Whoever signals it holds `in_hand`, so it suffers one fault at a time."""

    def __init__(self, gateway, port, relay, stop_before_send):
        self.name = gateway.directory.name
        self.gateway = gateway
        self.port = port
        self.relay = relay
        self.stop_before_send = stop_before_send
        self.in_hand = threading.Lock()

    def check_alive(self):
        if self.in_hand.acquire(blocking=False):
            try:
                self.gateway.check_alive()
            finally:
                self.in_hand.release()


def write_command_config(file, metastores, settings):
    """Commands bypass the relays, because a fault takes each lock that passes one for its gateway's."""
    uris = [f"thrift://127.0.0.1:{instance.port}" for instance in metastores.instances]
    catalog = {"metastore": {"uris": uris, **settings}, "warehouse": metastores.warehouse}
    file.write_text(yaml.safe_dump({"catalogs": {"lake": catalog}}))
    return file


@contextmanager
def running_replica(directory, metastores, settings, keep_for):
    with ExitStack() as running:
        relay = running.enter_context(Relay([instance.port for instance in metastores.instances]))
        catalog = {
            "metastore": {"uris": relay.uris, **settings},
            "warehouse": metastores.warehouse,
        }
        port = _own_port(running)
        catalogs = {"lake": catalog | {"drops": {"keep_for": f"{keep_for}s"}}, "mirror": catalog | _MIRROR}
        stop = StopBeforeSend(directory)
        gateway = Gateway(
            directory, config={"catalogs": catalogs}, listen=f"127.0.0.1:{port}", environment=stop.environment
        )
        yield Replica(running.enter_context(gateway), port, relay, stop)


def _own_port(running):
    """Clients keep calling a server that is down, so nothing else may take its port meanwhile."""
    return running.enter_context(reserve_port()).getsockname()[1]
