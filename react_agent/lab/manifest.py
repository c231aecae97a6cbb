"""An experiment's manifest: what was run, so that a report needs neither tools nor a model."""

from typing import Any

from msgspec import Struct, field

from react_agent.lab.labels import ListedQuestion

FORMAT = 2

VariantKey = tuple[str, str]  # The model and the wording.


class Ablation(Struct):
    """Says which sentence a variant leaves out of which description."""

    whole: str  # The fingerprint of the variant that has the sentence.
    key: str
    sentence: str


class StoredVariant(Struct, kw_only=True):
    """One wording on one model, as it was when it ran."""

    model: str
    wording: str = field(name="name")
    options: dict[str, Any]
    first_prompt: str = ""
    prompt_file: str | None = None  # Every path in a manifest is relative to its folder.
    address: str | None = None
    adapter: str | None = None  # Its SHA-256.
    fingerprint: str | None = None
    default_prompt: bool = False
    tuned: bool = False
    started_from: str | None = None
    ablation: Ablation | None = None
    descriptions: dict[str, str] = {}
    tokens: dict[str, int] = {}
    former_name: str | None = None  # What the runs of an older release call it.

    @property
    def key(self) -> VariantKey:
        return self.model, self.wording

    @property
    def is_compared(self) -> bool:
        """Whether it is ranked. The ablations of a workbench's edit only value its sentences."""
        return not (self.ablation and self.tuned)


class Rewrites(Struct):
    """The descriptions that the optimiser rewrote, by their keys."""

    changed: list[str]  # These are in the variant called `best`.
    tokens_added: int
    rejected: list[str] = []


class Manifest(Struct, kw_only=True):
    """The content of experiment.json."""

    format: int = FORMAT
    finished: bool = False
    date: str
    spec: str | None = None
    questions: str | None = None
    scorer: str | None = None
    repeats: int = 1
    both_orders: bool = False
    audit: bool = False
    doubtful: list[ListedQuestion] = []
    runs: int | None = None
    models: list[str] = []  # With several, every wording runs on each of them.
    variants: list[StoredVariant]
    optimizer: Rewrites | None = None

    @property
    def is_audit(self) -> bool:
        """Whether it is shown as an audit. The test of an audit's rewrites is not."""
        return self.audit and not self.optimizer

    @property
    def runs_a_question(self) -> int:
        orders = 2 if self.both_orders else 1
        return self.repeats * orders

    def by_model(self) -> list[list[StoredVariant]]:
        """Group the variants that are compared with each other. Each group's baseline is first."""
        compared = [variant for variant in self.variants if variant.is_compared]
        if not self.models:
            return [compared]
        groups = []
        for model in self.models:
            group = [variant for variant in compared if variant.model == model]
            groups.append(group)
        return groups

    def title(self, variant: StoredVariant) -> str:
        """Return a heading for the reader, which names the model if there are several."""
        return f"{variant.wording} on {variant.model}" if self.models else variant.wording
