"""Indexes pages with tantivy or bm25s, or answers queries from that index.

    peer_search.py ENGINE build FOLDER PAGES.jsonl
    peer_search.py ENGINE ask FOLDER QUERIES.json

`ask` prints, per query, the ten best URLs and the seconds that they took.
"""

import json
import re
import sys
import time
from pathlib import Path

HITS = 10


def read_pages(path):
    with open(path, encoding="utf-8") as lines:
        yield from map(json.loads, lines)


def build_tantivy(folder, pages):
    import tantivy

    schema = tantivy.SchemaBuilder()
    schema.add_text_field("url", stored=True, tokenizer_name="raw")
    schema.add_text_field("title", stored=True)
    schema.add_text_field("text", stored=True)
    writer = tantivy.Index(schema.build(), path=folder).writer()
    for page in read_pages(pages):
        writer.add_document(tantivy.Document(url=page["url"], title=page["title"], text=page["text"]))
    writer.commit()
    writer.wait_merging_threads()


def open_tantivy(folder):
    import tantivy

    index = tantivy.Index.open(folder)
    searcher = index.searcher()

    def ask(text, snippets):
        # Its parser gives punctuation and capitals such as AND a meaning.
        words = " ".join(re.findall(r"[^\W_]+", text.lower()))
        query = index.parse_query(f'"{words}"' if text.startswith('"') else words, ["title", "text"])
        pages = [searcher.doc(address) for _, address in searcher.search(query, HITS, count=False).hits]
        if snippets:
            generator = tantivy.SnippetGenerator.create(searcher, query, index.schema, "text")
            for page in pages:
                generator.snippet_from_doc(page).fragment()
        return [page["url"][0] for page in pages]

    return ask


def bm25s_tokens(texts, **options):
    import bm25s

    return bm25s.tokenize(texts, token_pattern=r"[^\W_]+", stopwords=None, show_progress=False, **options)


def build_bm25s(folder, pages):
    import bm25s

    model = bm25s.BM25()
    texts = (f"{page['title']}\n{page['text']}" for page in read_pages(pages))
    model.index(bm25s_tokens(texts), show_progress=False)
    model.save(folder, show_progress=False)
    Path(folder, "urls.json").write_text(json.dumps([page["url"] for page in read_pages(pages)]))


def open_bm25s(folder):
    import bm25s

    model, urls = bm25s.BM25.load(folder), json.loads(Path(folder, "urls.json").read_text())

    def ask(text, snippets):
        """It keeps no text, so it has no snippets to give."""
        tokens = bm25s_tokens(text, return_ids=False)
        (pages,), (scores,) = model.retrieve(tokens, k=min(HITS, len(urls)), show_progress=False)
        return [urls[page] for page, score in zip(pages, scores, strict=True) if score]

    return ask


def main(engine, action, folder, path):
    build, opened = {"tantivy": (build_tantivy, open_tantivy), "bm25s": (build_bm25s, open_bm25s)}[engine]
    if action == "build":
        Path(folder).mkdir()
        build(folder, path)
        return
    ask, answers = opened(folder), {}
    request = json.loads(Path(path).read_text())
    for query in request["queries"]:
        start = time.perf_counter()
        answers[query] = ask(query, request["snippets"]), time.perf_counter() - start
    json.dump(answers, sys.stdout)


if __name__ == "__main__":
    main(*sys.argv[1:])
