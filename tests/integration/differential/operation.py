"""A request, and what came of it. Both are in the words of aliases.py, which are the same for either side."""

from dataclasses import dataclass, field


@dataclass
class Operation:
    call: str  # As CatalogDriver.java names it.
    namespace: str
    name: str | None = None
    body: dict = field(default_factory=dict)
    kind: str = ""  # Tells apart the uses of one call, such as a commit and a replace.
    flaw: str | None = None  # What was put in to have it refused.
    offered: dict | None = None  # The content of the file to register.

    def __post_init__(self):
        self.kind = self.kind or self.call

    @property
    def key(self):
        """The entry that it is about, as the metastore spells it."""
        return f"{self.namespace}.{self.name}".lower()

    @property
    def keys(self):
        """Every entry that it could change."""
        if destination := self.body.get("destination"):
            return sorted({self.key, f"{destination['namespace'][0]}.{destination['name']}".lower()})
        return [self.key] if self.name else []

    def updates(self, action=None):
        updates = self.body.get("updates", []) if self.call.startswith("commit") else []
        return [update for update in updates if action in (None, update["action"])]


@dataclass
class Outcome:
    status: int  # 200 for any success.
    error: str | None
    message: str
    reply: dict
    stored: dict  # For each of the operation's keys, None or {"entry": …, "metadata": …}.
    database: dict | None  # After an operation on a namespace.
    deleted: list  # The metadata files that it removed.

    @property
    def accepted(self):
        return self.status == 200

    @property
    def verdict(self):
        """Messages are free text. So is the type of a 400, which Java takes from whichever check threw."""
        return self.status, None if self.status == 400 else self.error

    @property
    def effects(self):
        return {
            "reply": self.reply,
            "stored": self.stored,
            "database": self.database,
            "deleted": self.deleted,
        }
