"""Reads PDFs with PDFium, in processes that may crash, hang or be stopped."""
