"""Records as Wikimedia Enterprise writes them, and the files that hold them."""

import io
import json
import tarfile


def record(title, body="<p>Text.</p>", *, id, wiki="en.wikipedia.org", time="2024-01-01T00:00:00Z", **more):
    html = f'<html><head><title>{title}</title></head><body lang="{wiki[:2]}"><section>{body}</section>'
    return {
        "name": title,
        "identifier": id,
        "date_modified": time,
        "version": {"identifier": 1000 + id},
        "url": f"https://{wiki}/wiki/{title.replace(' ', '_')}",
        "namespace": {"identifier": 0},
        "article_body": {"html": html},
    } | more


def named(*titles):
    return [{"name": title} for title in titles]


def ndjson(records):
    return "".join(json.dumps(each, ensure_ascii=False) + "\n" for each in records).encode()


def tar(members):
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode="w") as archive:
        for name, data in members.items():
            member = tarfile.TarInfo(name)
            member.size, member.mtime = len(data), 0.5  # The fraction takes an extended header.
            archive.addfile(member, io.BytesIO(data))
    return out.getvalue()
