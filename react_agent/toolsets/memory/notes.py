"""Long-term notes: a LangGraph store in SQLite that can search without an extension."""

import json
import math
from collections.abc import Sequence
from itertools import zip_longest
from operator import mul
from typing import Any, NamedTuple

from filelock import FileLock
from langchain_core.embeddings import Embeddings
from langgraph.store.base import SearchItem
from langgraph.store.sqlite import SqliteStore

from react_agent.files.databases import open_database
from react_agent.language.bm25 import Index
from react_agent.support.env_vars import EnvVars
from react_agent.support.errors import UsageError
from react_agent.support.text import digest, normalise_width, one_line

_ALL = 1_000_000_000
_SCHEMA = "CREATE TABLE IF NOT EXISTS note_vectors (key TEXT PRIMARY KEY, vector TEXT NOT NULL)"


class Note(NamedTuple):
    id: str
    content: str


class Notes:
    """The notes that are kept under one name."""

    def __init__(self, name: str, env_vars: EnvVars) -> None:
        # The store matches namespaces by prefix and ignores case. Hex and an end mark keep
        # one name from matching another.
        hex_name = name.encode(errors="replace").hex()
        self.namespace = ("notes", hex_name + "z")
        self.store = _SearchingStore(env_vars)
        self.creating = FileLock(env_vars.home / "memory.lock")  # two runs may make one note

    def all(self) -> list[Note]:
        return self.search(query=None, limit=_ALL)

    def search(self, query: str | None, limit: int) -> list[Note]:
        items = self.store.search(self.namespace, query=query, limit=limit)
        return [Note(item.key, item.value["content"]) for item in items]

    def id_of(self, content: str) -> str | None:
        """Return the id of a note that says the same, if there is one."""
        wanted = _comparable(content)
        for note in self.all():
            if _comparable(note.content) == wanted:
                return note.id
        return None

    def has(self, note_id: str) -> bool:
        return self.store.get(self.namespace, note_id) is not None

    def forget(self, note_id: str) -> None:
        if not self.has(note_id):
            raise UsageError(f"There is no note {note_id!r} under that name. See `memory list`.")
        self.store.delete(self.namespace, note_id)


def _comparable(text: str) -> str:
    """Drop the differences of width, spacing, case and a final full stop."""
    return one_line(normalise_width(text)).casefold().rstrip(".。")


class _SearchingStore(SqliteStore):
    """Ranks notes by their words, and also by their meaning if an embedding model is set."""

    def __init__(self, env_vars: EnvVars) -> None:
        path = env_vars.home / "memory.sqlite3"
        super().__init__(open_database(path, _SCHEMA, is_private=True))
        # Deleted notes are overwritten, so that forgetting means it.
        self.conn.execute("PRAGMA secure_delete = ON")
        with FileLock(path.with_suffix(".lock")):  # two first runs would both make the tables
            self.setup()
        self._env_vars = env_vars
        self._embeddings_name = env_vars.get("REACT_AGENT_EMBEDDINGS")

    def search(
        self, namespace: tuple[str, ...], /, *, query: str | None = None, limit: int = 10, **_: Any
    ) -> list[SearchItem]:
        items = super().search(namespace, limit=_ALL)
        if query and query.strip() and items:
            texts = [item.value["content"] for item in items]
            order = Index(texts).ranked(query)
            if self._embeddings_name:
                order = _interleaved(self._by_meaning(query, texts), order)
            items = [items[index] for index in order]
        return items[:limit]

    def _by_meaning(self, query: str, texts: Sequence[str]) -> list[int]:
        """Return the indexes of the texts, with the nearest to the query first."""
        from langchain.embeddings import init_embeddings

        name = str(self._embeddings_name)
        provider = name.partition(":")[0]
        self._env_vars.export(provider)
        options: dict[str, Any] = {}
        if "openai:" in name:
            # OpenAI's client would otherwise download a tokeniser, and send tokens instead of text.
            options["check_embedding_ctx_length"] = False
        try:
            model = init_embeddings(name, **options)
            query_vector = model.embed_query(query)
            note_vectors = self._vectors(model, texts)
        except Exception as error:  # Each provider has its own classes.
            cause = one_line(self._env_vars.mask(str(error)))
            raise UsageError(f"REACT_AGENT_EMBEDDINGS={name} failed: {cause}") from None
        scores = [_similarity(query_vector, vector) for vector in note_vectors]
        return sorted(range(len(scores)), key=lambda index: scores[index], reverse=True)

    def _vectors(self, model: Embeddings, texts: Sequence[str]) -> list[list[float]]:
        """Return each text's embedding. Those that are new are made, and stored."""
        keys = [digest([self._embeddings_name, text]) for text in texts]
        query = "SELECT key, vector FROM note_vectors WHERE key IN (SELECT value FROM json_each(?))"
        with self.lock:
            known = dict(self.conn.execute(query, [json.dumps(keys)]))
        text_of = dict(zip(keys, texts, strict=True))
        new = {key: text for key, text in text_of.items() if key not in known}
        if new:
            vectors = model.embed_documents(list(new.values()))
            encoded = [json.dumps(vector) for vector in vectors]
            rows = list(zip(new, encoded, strict=True))
            with self._cursor() as cursor:
                cursor.executemany("INSERT OR REPLACE INTO note_vectors VALUES (?, ?)", rows)
            known.update(rows)
        return [json.loads(known[key]) for key in keys]


def _interleaved(first: Sequence[int], second: Sequence[int]) -> list[int]:
    """Merge two rankings by taking from each in turn, with no repeats."""
    merged = []
    for pair in zip_longest(first, second):
        merged += [index for index in pair if index is not None]
    return list(dict.fromkeys(merged))


def _similarity(query: Sequence[float], note: Sequence[float]) -> float:
    """Return the cosine, times the query's length, which is the same for every note."""
    dot_product: float = sum(map(mul, query, note))
    length = math.hypot(*note) or 1
    return dot_product / length
