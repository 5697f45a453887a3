"""The control characters that mark a page's structure on its way from wikitext to plain text.

A dump cannot hold them, so none is ever a page's own. Each stage removes its marks, other than BREAK and
GAP, before the next one runs. That is why expansion and rendering can use the same codes.
"""

# These two last from the stage that writes them to the end.

#: Where a tag stood. It shows nothing, but a link or title cannot run across it.
BREAK = 1
#: Where a template or other markup was dropped.
GAP = 11

# Written by the preprocessor, and removed by the expansion of templates.

#: Tags whose content is parsed apart. That of an aside, such as <ref>, is not running text, and that of
#: a block, such as <poem>, is.
ASIDE_TAG, BLOCK_TAG = 2, 3
TEMPLATE, PARAMETER, ARGUMENT, CLOSE = 4, 5, 6, 7
FILL = 8

# Used only while a template is being expanded.

#: A space if a digit comes before, so that "2{{frac|1|2}}" does not read as 21/2.
AFTER_DIGIT = 0
#: Where a table cell's attributes end, if it has any.
CELL_START = 12
#: White space that a rule asks for, which trimming must leave.
KEPT_SPACE, KEPT_NEWLINE = 14, 15
#: After a GAP, the position of the dropped template follows in hexadecimal digits that start here.
FIRST_DIGIT, DIGITS = 16, 7

# Used only between the passes that render text.

#: Where a link starts or ends. Like the three kinds of quotes, it shows nothing.
LINK, ITALIC, BOLD, BOLD_ITALIC = range(14, 18)
LINE_BREAK = 18
#: These show nothing either. SPANS follows a CELL, and its four kinds of digits start at SPAN_DIGIT.
SPANS, SPAN_DIGIT = 2, 3
#: After a CELL: it is a caption. After a ROW: it counts for spans even without cells, as a <tr> does.
CAPTION, COUNTED = 7, 8
#: After a ROW: a group such as <tbody> starts, into which no span reaches.
GROUP = 9

# The marks from BLOCK on cut the text into pieces, and say what the next piece is.
#: The edge of an element such as <div>. It ends a paragraph, but not a list item that is still empty.
BLOCK = 19
PARAGRAPH, INDENTED, ITEM, ROW, CELL = range(20, 25)
#: The start of a table: of data, of one that only arranges the page, and of one that is no content.
GRID, LAYOUT, BOX = range(25, 28)
TABLE_END = 28
#: Followed by its level as a digit.
HEADING = 29
#: In place of ROW and CELL, until tables are classified.
HIDDEN_ROW, HIDDEN_CELL = 30, 31
