"""Translates what must differ between two catalogs into words that are the same for both, and back.

Nothing is blanked. A UUID is named after the step that made it and a time after the step that it fell in, so
a value that goes to the wrong place, or changes when it should not, is still a difference.
"""

import json
import re
import time
from contextlib import contextmanager

from differential.dice import CLIENT_UUID_PREFIX

EITHER_SIDE = "both_"  # Begins the name of each namespace, and so is part of each location.

_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
_TIME = re.compile(r'("(?:timestamp|last-updated)-ms": )(\d+)')
_TIME_ALIAS = re.compile(r'"during step \d+"')


def _now_ms():
    return time.time_ns() // 1_000_000


class Aliases:
    def __init__(self, prefix):
        self._prefix = prefix
        self._steps = []  # The milliseconds of each.
        self._aliases = {}
        self._originals = {}
        self._uuids_in_step = 0

    @contextmanager
    def step(self):
        while self._steps and _now_ms() in self._steps[-1]:
            time.sleep(0.0002)
        began = _now_ms()
        yield
        self._steps.append(range(began, _now_ms() + 1))
        self._uuids_in_step = 0

    def shared(self, value):
        text = json.dumps(value, sort_keys=True).replace(self._prefix, EITHER_SIDE)
        return json.loads(_TIME.sub(self._time_alias, _UUID.sub(self._uuid_alias, text)))

    def own(self, value):
        text = json.dumps(value).replace(EITHER_SIDE, self._prefix)
        text = _TIME_ALIAS.sub(lambda alias: str(self._originals[alias[0]]), text)
        return json.loads(_UUID.sub(self._original_uuid, text))

    def _uuid_alias(self, match):
        uuid = match[0]
        if uuid.lower().startswith(CLIENT_UUID_PREFIX):
            return uuid
        if uuid not in self._aliases:
            self._uuids_in_step += 1
            alias = f"aaaaaaaa-0000-0000-{len(self._steps):04}-{self._uuids_in_step:012}"
            self._aliases[uuid], self._originals[alias] = alias, uuid
        return self._aliases[uuid]

    def _original_uuid(self, match):
        original = self._originals.get(match[0].lower(), match[0])
        return original.upper() if match[0].isupper() else original

    def _time_alias(self, match):
        time_ms = int(match[2])
        if time_ms not in self._aliases:
            steps = (number for number, step in enumerate(self._steps, 1) if time_ms in step)
            if not (number := next(steps, None)):
                return match[0]
            alias = f'"during step {number}"'
            self._aliases[time_ms], self._originals[alias] = alias, time_ms
        return match[1] + self._aliases[time_ms]
