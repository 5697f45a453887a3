"""Builds small PDFs."""

import zlib

#: Under the standard handler, with a password that nobody knows.
LOCK = f"/Encrypt << /Filter /Standard /V 1 /R 2 /P -4 /O <{'ab' * 32}> /U <{'cd' * 32}> >> /ID [<01> <01>]"
PICTURE = b"q 500 0 0 700 50 50 cm BI /W 2 /H 2 /BPC 8 /CS /G ID \x10\x80\x80\x10 EI Q"


def lines(*texts, x=72, y=700, size=10):
    """Draws in Courier, each line below the last. An empty text leaves a gap."""
    return b"".join(
        b"BT /F %d Tf %d %.1f Td <%s> Tj ET\n"
        % (size, x, y - 1.2 * size * at, text.encode("cp1252").hex().encode())
        for at, text in enumerate(texts)
        if text
    )


def pdf(*pages, title=None, language=None, links=(), trailer=""):
    """Each page is what it draws. `links` lie on the first, as (address, height of the line)."""
    font = "<< /Type /Font /Subtype /Type1 /BaseFont /Courier /Encoding /WinAnsiEncoding >>"
    kids = " ".join(f"{4 + 2 * at} 0 R" for at in range(len(pages)))
    objects = [
        f"<< /Type /Catalog /Pages 2 0 R {f'/Lang ({language})' if language else ''} >>".encode(),
        f"<< /Type /Pages /Kids [{kids}] /Count {len(pages)} >>".encode(),
        f"<< /Title <feff{(title or '').encode('utf-16-be').hex()}> >>".encode(),
    ]
    for at, content in enumerate(pages):
        notes = " ".join(
            f"<< /Subtype /Link /Rect [70 {y - 2} 540 {y + 8}] /A << /S /URI /URI ({address}) >> >>"
            for address, y in (() if at else links)
        )
        packed = zlib.compress(content, 1)
        objects += [
            f"<< /Type /Page /Parent 2 0 R /MediaBox [0 0 612 792] /Contents {5 + 2 * at} 0 R "
            f"/Resources << /Font << /F {font} >> >> /Annots [{notes}] >>".encode(),
            b"<< /Length %d /Filter /FlateDecode >>\nstream\n%s\nendstream" % (len(packed), packed),
        ]
    data, table = bytearray(b"%PDF-1.4\n%\xe2\xe3\xcf\xd3\n"), "0000000000 65535 f \n"
    for number, each in enumerate(objects, 1):
        table += f"{len(data):010} 00000 n \n"
        data += b"%d 0 obj\n%s\nendobj\n" % (number, each)
    size = len(objects) + 1
    end = f"xref\n0 {size}\n{table}trailer\n<< /Size {size} /Root 1 0 R /Info 3 0 R {trailer} >>\n"
    return bytes(data) + f"{end}startxref\n{len(data)}\n%%EOF\n".encode()
