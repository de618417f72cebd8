"""What a run covered."""

from collections import Counter
from dataclasses import dataclass, field


@dataclass
class Tally:
    """Only what both sides agreed on counts as accepted or refused."""

    operations: Counter = field(default_factory=Counter)
    accepted: Counter = field(default_factory=Counter)
    refused: Counter = field(default_factory=Counter)
    flaws: Counter = field(default_factory=Counter)  # Those that the gateway refused.
    differences: Counter = field(default_factory=Counter)
    mismatches: list = field(default_factory=list)  # The report of each. One ends its sequence.

    def __add__(self, other):
        return Tally(**{name: counts + getattr(other, name) for name, counts in vars(self).items()})

    def count_agreement(self, case):
        operation, accepted = case.operation, case.ours.accepted
        self.operations["accepted" if accepted else "refused"] += 1
        features = {operation.kind}
        if operation.call == "commit_table" and case.before.get("table-uuid"):
            features.add(f"format {case.before['format-version']}")
        if accepted:
            subject = "view " if operation.call == "commit_view" else ""
            features |= {subject + each["action"] for each in operation.updates()}
            features |= {each["type"] for each in operation.body.get("requirements", [])}
        (self.accepted if accepted else self.refused).update(features)
