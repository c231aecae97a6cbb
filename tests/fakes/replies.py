"""The body of each service's reply. A book is a dict of plain facts."""

import json
from xml.sax.saxutils import escape


def openbd(request, world):
    isbns = (request.query or request.body)["isbn"].split(",")
    return [(book := world.books["openbd"].get(isbn)) and openbd_record(book) for isbn in isbns]


def openbd_record(book):
    people = [{"PersonName": {"content": name}, "ContributorRole": []} for name in book["authors"]]
    people += [
        {"PersonName": {"content": name}, "ContributorRole": ["B06"]}
        for name in book.get("translators", ())
    ]
    detail = {"Contributor": people, "EditionStatement": book.get("edition")}
    detail["Extent"] = [{"ExtentType": "11", "ExtentValue": book.get("pages")}]
    detail["TitleDetail"] = {"TitleElement": {"TitleText": {"collationkey": book.get("reading")}}}
    onix = {"DescriptiveDetail": detail}
    if "price" in book:
        price = {"PriceType": "03", "CurrencyCode": "JPY", "PriceAmount": str(book["price"])}
        onix["ProductSupply"] = {"SupplyDetail": {"Price": [price]}}
    if "blurb" in book:
        onix["CollateralDetail"] = {"TextContent": [{"TextType": "03", "Text": book["blurb"]}]}
    summary = {
        "isbn": book["isbn"],
        "title": f"{book['title']} {book.get('volume', '')}".strip(),
        "publisher": book["publisher"],
        "pubdate": book["published"].replace("-", ""),
        "author": " ".join(name.replace(" ", "") for name in book["authors"]),
    }
    return {"onix": onix, "summary": summary | {"volume": "", "series": "", "cover": ""}}


def ndl(request, world):
    query, books = request.query, world.books["ndl"].values()
    words = " ".join(query.get(name, "") for name in ("any", "title", "creator")).split()
    hits = [
        book
        for book in books
        if book["isbn"] == query.get("isbn", book["isbn"])
        and all(
            _as_indexed(word) in _as_indexed(json.dumps(book, ensure_ascii=False)) for word in words
        )
        and query.get("title", "") in book["title"]
        and query.get("creator", "") in " ".join([*book["authors"], book.get("by", "")])
    ]
    items = "".join(map(_ndl_item, hits[: int(query["cnt"])]))
    return f"""
<?xml version="1.0" encoding="UTF-8"?>
<rss version="2.0" xmlns:dc="http://purl.org/dc/elements/1.1/" xmlns:dcterms="http://purl.org/dc/terms/"
 xmlns:openSearch="http://a9.com/-/spec/opensearchrss/1.0/" xmlns:dcndl="http://ndl.go.jp/dcndl/terms/"
 xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance">
<channel><openSearch:totalResults>{len(hits)}</openSearch:totalResults>{items}</channel></rss>"""


def _as_indexed(text):
    """Blind to case, spaces and the kind of kana."""
    return text.lower().replace(" ", "").translate({at: at + 0x60 for at in range(0x3041, 0x3097)})


def _ndl_item(book):
    roles = {"著": book["authors"], "訳": book.get("translators")}
    stated = ",".join(f"{', '.join(names)} {role}" for role, names in roles.items() if names)
    fields = [
        ("dc:title", book["title"]),
        *(("dc:creator", name) for name in book["authors"]),
        ("dc:publisher", "取次販売 (発売)"),
        ("dc:publisher", book["publisher"]),
        ("dcterms:issued", book["published"].replace("-", ".")),
        ("dcndl:price", f"{book.get('price', 1200)}円"),
        ("dc:extent", f"{book.get('pages', 218)},12p"),
        ("dcndl:volume", book.get("volume", "")),
        ("dcndl:edition", book.get("edition", "")),
        ("dcndl:titleTranscription", book.get("reading", "")),
        ("description", f"<li>責任表示：{stated}</li>" if "translators" in book else ""),
        ("pubDate", "Tue, 5 Mar 2024 10:00:00 +0900"),
    ]
    tags = "".join(f"<{tag}>{escape(text)}</{tag}>" for tag, text in fields)
    isbn = f'<dc:identifier xsi:type="dcndl:ISBN">{book["isbn"]}</dc:identifier>'
    ndc = f'<dc:subject xsi:type="dcndl:NDC10">{book.get("ndc", "")}</dc:subject>'
    return f"<item>{tags}{isbn}{ndc}</item>"


def openlibrary(request, world):
    books = world.books["openlibrary"]
    if request.path.endswith("/search.json"):
        if len(request.query.get("q", "long")) < 3:
            return 422, {"detail": [{"msg": "Query too short"}]}
        words = (request.query.get("q") or request.query["title"]).lower().split()
        return {
            "docs": [
                {
                    "title": book["title"],
                    "author_name": book["authors"],
                    "isbn": [*book.get("other_isbns", ()), book["isbn"]],
                    "editions": {"docs": [{"title": _edition_title(book), "isbn": [book["isbn"]]}]},
                }
                for book in books.values()
                if all(word in json.dumps(book).lower() for word in words)
            ]
        }
    return {
        key: {
            "title": _edition_title(book),
            "number_of_pages": book.get("pages"),
            "authors": [{"name": name} for name in book["authors"]],
            "publishers": [{"name": book["publisher"]}],
            "publish_date": book["published"],
        }
        for key in request.query["bibkeys"].split(",")
        if (book := books.get(key.removeprefix("ISBN:")))
    }


def _edition_title(book):
    volume = book.get("volume") and f"Vol. {book['volume']}"
    return ", ".join(filter(None, (book["title"], volume, book.get("edition"))))


def google(request, world):
    pages = world.pages(request.query["q"])
    items = _hits(pages, "snippet", "link")
    return {"items": items} if items else {}


def google_books(request, world):
    if "key" not in request.query:
        return 429, {"error": {"code": 429, "message": "Quota exceeded: Queries per day"}}
    words = request.query["q"].removeprefix("isbn:").lower().split()
    books = [
        book
        for book in world.books["google_books"].values()
        if all(word in json.dumps(book, ensure_ascii=False).lower() for word in words)
    ]
    items = {"items": list(map(google_volume, books))} if books else {}
    return {"kind": "books#volumes", "totalItems": len(books)} | items


def google_volume(book):
    about = {
        "title": book["title"],
        "subtitle": book.get("subtitle", ""),
        "authors": book["authors"],
        "publisher": book["publisher"],
        "publishedDate": book["published"],
        "description": book.get("blurb", ""),
        "industryIdentifiers": [{"type": "ISBN_13", "identifier": book["isbn"]}],
        "pageCount": book.get("pages", 0),
        "categories": ["Fiction"],
        "imageLinks": {"thumbnail": "https://example.org/cover"},
    }
    e_book = {"listPrice": {"amount": 99, "currencyCode": "JPY"}}
    return {"kind": "books#volume", "volumeInfo": about, "saleInfo": e_book}


def serper(request, world):
    pages = world.pages(request.body["q"])
    return {"organic": _hits(pages, "snippet", "link")}


def tavily(request, world):
    pages = world.pages(request.body.get("query") or request.query["q"])
    return {"results": _hits(pages, "content", "url")}


def _hits(pages, text_key, address_key):
    return [
        {"title": title, text_key: text, address_key: "".join(address) or "https://example.org"}
        for title, text, *address in pages
    ]


searxng = tavily


def model(request, turn):
    """`turn` is a text, or a list of (function, arguments) calls."""
    usage = {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110}
    message = {"role": "assistant", "content": turn}
    if isinstance(turn, list):
        calls = [
            {
                "id": f"call_{len(request.body['messages'])}_{at}",
                "type": "function",
                "function": {
                    "name": name,
                    "arguments": given if isinstance(given, str) else json.dumps(given),
                },
            }
            for at, (name, given) in enumerate(turn)
        ]
        message |= {"content": None, "tool_calls": calls}
    written = {"message": message} if "messages" in request.body else {"text": turn}
    choice = {"index": 0, "finish_reason": "stop"} | written
    return {"id": "x", "created": 0, "model": "stand-in", "choices": [choice], "usage": usage}


def chunk(text, ending=None):
    choice = {"index": 0, "delta": {"role": "assistant", "content": text}, "finish_reason": ending}
    event = {"id": "x", "object": "chat.completion.chunk", "model": "stand-in", "choices": [choice]}
    return f"data: {json.dumps(event)}\n\n".encode()


def api_error(message, param=None, code=None):
    return {
        "error": {"message": message, "type": "invalid_request_error", "param": param, "code": code}
    }
