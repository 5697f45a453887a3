"""A wiki and two crawled hosts with everything that a page of results can show."""

from support import dumps, warcs

HOSTILE = '<img src=x onerror=alert(1)>"</title><script>alert(2)</script>'
_COPIED = " ".join(f"The lighthouse keeper logged storm number {number} that winter." for number in range(30))


def _html(title, body, language="en"):
    return f'<html lang="{language}"><title>{title}</title><body><main>{body}</main></body></html>'


def write_archives(folder):
    upkeep = "[[Category:Articles with dead links]]"
    filler = "It was seen near the coast. " * 150
    wiki = dumps.dump(
        *(
            dumps.page(f"Gull {n}", f"A seabird, number {n}. [[Category:Seabirds]]{upkeep}")
            for n in range(23)
        ),
        dumps.page(
            "Red kite",
            f"The red kite is a raptor. {filler}\n== Nests & young ==\nIt nested in oaks. {filler}"
            f"[[Category:Raptors]]{upkeep}",
        ),
        dumps.page("Red grouse", f"A bird of the moors, and no seabird. [[Category:Game birds]]{upkeep}"),
        dumps.page("Glead", "#REDIRECT [[Red kite]]", redirect="Red kite"),
        dumps.page("Category:Raptors", "[[Category:Hunters]]", ns=14),
    )
    escaped = HOSTILE.replace("<", "&lt;")
    pages = {
        "a.example/light": _html("Lighthouse", f"<p>{_COPIED}"),
        "a.example/light?print=1": _html("Lighthouse", f"<p>{_COPIED}"),
        "a.example/old": _html("Harbour", "<p>The harbour has a seabird colony."),
        "b.example/evil": _html(escaped, f"<p>Mischief {escaped}"),
        "b.example/ar": _html("المكتبة", "<p>UNESCO تقول إن المكتبات العامة مفتوحة لجميع الناس", "ar"),
        "b.example/zh": _html("城市", "<p>这座城市的图书馆很大。", "zh"),
        "b.example/th": _html("เมือง", "<p>เมืองนี้มีห้องสมุดขนาดใหญ่", "th"),
    }
    crawl = warcs.warc(
        folder / "crawl.warc.gz",
        *(warcs.response(f"https://{url}", html) for url, html in pages.items()),
        warcs.response("https://a.example/old", "", "2024-03-05T00:00:00Z", 404),
    )
    return [dumps.write(folder / "wiki.xml", wiki), crawl]
