"""The find tool: a list of books by title, by author or by both."""

from react_agent.core.tool import Arguments, ReadyTool, Result, built_in_tool
from react_agent.schemas.walking import object_schema
from react_agent.support.text import one_line
from react_agent.toolsets.books import records
from react_agent.toolsets.protocol import ToolEnvironment


def find_tool(environment: ToolEnvironment) -> ReadyTool:
    def run(arguments: Arguments) -> Result:
        from react_agent.books.finder import DEFAULT_LIMIT, MAX_QUERY, find_in

        texts = (one_line(str(arguments.get(name) or "")) for name in ("title", "author"))
        title, author = (text[:MAX_QUERY] for text in texts)
        if not (title or author):
            return Result.wrong_arguments("Give a title, an author or both.")
        results = find_in(environment.book_sources, title, author or None, DEFAULT_LIMIT)
        if results[0].status == "unavailable":
            return Result(str(results[0].message), "unavailable", "search_failed")
        if not (books := tuple(result.book for result in results if result.book)):
            return Result(f"{title} {author}", "empty", "search_empty")
        lines = (f"{records.short_record(book)} [{book.credit}]" for book in books)
        return Result("\n".join(lines), books=books)

    return built_in_tool(
        "find",
        run,
        object_schema(title="string", author="string"),
        description=environment.prompts.defaults["tools"]["find"]["description"],
        identity="offline" if environment.offline else "",
        prepare=lambda: environment.book_sources,
        main_argument="title",
    )
