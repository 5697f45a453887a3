"""The search tables. docs/search.md gives their columns."""

#: Per table of postings, the fields whose counts it holds.
FIELDS = {
    "postings": ("body", "heading"),
    "name_postings": ("title", "alias", "anchor"),
    "infobox_postings": ("infobox",),
}
ALL_FIELDS = tuple(field for fields in FIELDS.values() for field in fields)
#: An index lacks this one if no page has an infobox.
INFOBOX_POSTINGS = "infobox_postings"
DOCS, LENGTHS, NAMES = "search_docs", "search_lengths", "search_names"
#: An index of the first release lacks these.
WORDS, LOOSE_NAMES = "search_words", "search_loose_names"

# What indexing leaves for the steps after it, beside its runs.
LENGTHS_FILE, FOLDED_FILE = "lengths.parquet", "folded.parquet"
LOOSE_FILE, WORDS_FILE = "loose.parquet", "words.parquet"

#: doc_id, gone_at: when each web page vanished, by all captures. Only an index as of a date has it.
DEPARTURES = "departures"
