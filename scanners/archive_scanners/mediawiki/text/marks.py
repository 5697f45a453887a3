"""The control characters that stand for markup between the passes, beside BREAK and GAP."""

#: Where a link starts or ends. Like the three kinds of quotes, it shows nothing.
LINK, ITALIC, BOLD, BOLD_ITALIC = range(14, 18)
LINE_BREAK = 18

# The marks from BLOCK on cut the text into pieces, and say what the next piece is.
#: The edge of an element such as <div>. It ends a paragraph, but not a list item that is still empty.
BLOCK = 19
PARAGRAPH, INDENTED, ITEM, ROW, CELL = range(20, 25)
#: The start of a table: of data, of one that only arranges the page, and of one that is no content.
GRID, LAYOUT, BOX = range(25, 28)
TABLE_END = 28
#: Followed by its level as a digit.
HEADING = 29
