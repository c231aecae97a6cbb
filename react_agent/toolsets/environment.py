"""What a toolset is given when it loads its tools."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import KW_ONLY, dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

from react_agent.core.host import current_host
from react_agent.prompting.prompt_set import PromptSet
from react_agent.search.backends import build_backend, choose_backend
from react_agent.search.hits import Backend
from react_agent.support.env_vars import EnvVars
from react_agent.support.errors import UsageError

if TYPE_CHECKING:
    from react_agent.books.lookup import BookSources

_LONGEST_CALL = 60


@dataclass
class ToolEnvironment:
    """What a toolset may use: the variables, the prompt set and the shared clients."""

    env_vars: EnvVars
    prompts: PromptSet
    _: KW_ONLY
    search_option: str | None = None
    offline: bool = False
    timeout: float = 2 * _LONGEST_CALL  # The limit for a whole question.
    every_operation: bool = False  # Whether to offer OpenAPI operations other than GET.
    short_records: bool = False
    fields: Sequence[str] = ()  # A sheet wants these, so a record that lacks one is completed.
    failures: list[UsageError] = field(default_factory=list)  # Of single servers and tools.

    def __post_init__(self) -> None:
        self.search_name = choose_backend(self.search_option, self.env_vars, offline=self.offline)

    def call_timeout(self) -> float:
        """Return a limit so short that a hung server is an outage before the question ends."""
        question_timeout = current_host.get().timeout or self.timeout
        return min(_LONGEST_CALL, question_timeout / 2)

    @cached_property
    def book_sources(self) -> "BookSources":
        from react_agent.books.lookup import BookSources

        return BookSources(self.env_vars, offline=self.offline)

    @cached_property
    def search(self) -> Backend:
        return build_backend(self.search_name, self.env_vars, self.book_sources)

    @contextmanager
    def skipping_failure(self, where: str) -> Iterator[None]:
        """Note the failure of one server or tool, so that it does not take the others with it."""
        try:
            yield
        except UsageError as error:
            message = self.env_vars.mask(f"{where}{error}")
            error_class = type(error)
            self.failures.append(error_class(message))

    def forget_outages(self) -> None:
        """Make the next call try the services that were found to be down."""
        for name in ("book_sources", "search"):
            vars(self).pop(name, None)
