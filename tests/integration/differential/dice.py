"""The one source of randomness in a sequence."""

import itertools
import random
import time
import uuid

CLIENT_UUID_PREFIX = "cccccccc"


class Dice(random.Random):
    def __init__(self, seed):
        super().__init__(seed)
        self._words = itertools.count()
        self._began_ms = int(time.time() * 1000)

    def chance(self, probability):
        return self.random() < probability

    def pick(self, items, otherwise=None):
        items = list(items)
        return self.choice(items) if items else otherwise

    def weighted(self, weights):
        return self.choices(list(weights), list(weights.values()))[0]

    def some(self, items, least, most):
        items = list(items)
        return self.sample(items, min(len(items), self.randint(least, most)))

    def maybe(self, probability, members):
        """For the optional members of a JSON object."""
        return members if self.chance(probability) else {}

    def word(self, stem):
        """Never the same twice, or a request could be wrong in more ways than were meant."""
        return f"{stem}{self.randrange(10_000)}_{next(self._words)}"

    def uuid(self):
        """One that cannot be taken for a server's."""
        return CLIENT_UUID_PREFIX + str(uuid.UUID(int=self.getrandbits(128), version=4))[8:]

    def timestamp(self):
        """One that cannot be taken for a server's, because it precedes the sequence."""
        return self._began_ms - self.randint(1, 1000)
