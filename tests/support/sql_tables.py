"""Writes the SQL tables of a small wiki."""

from support.dumps import write

COLUMNS = {
    "page": "page_id page_namespace page_title page_is_redirect page_latest page_len",
    "redirect": "rd_from rd_namespace rd_title rd_interwiki",
    "pagelinks": "pl_from pl_from_namespace pl_target_id",
    "linktarget": "lt_id lt_namespace lt_title",
    "categorylinks": "cl_from cl_target_id",
    "page_props": "pp_page pp_propname pp_value",
}
TITLES = {1: "Red_kite", 2: "Vole", 3: "Owl", 4: "Kite", 5: "Glede", 6: "Glead", 7: "Abroad"}
TARGETS = [(0, "Owl"), (0, "Glead"), (0, "Vole"), (0, "Red_link"), (14, "Birds_of_prey"), (2, "Vole")]
TABLES = {
    "page": [(id, 0, title, int(id > 4), id, 90) for id, title in TITLES.items()]
    + [(63, 2, "Vole", 0, 9, 9)],
    "redirect": [(5, 0, "Red_kite", ""), (6, 0, "Glede", ""), (7, 0, "Owl", "fr"), (64, 0, "Owl", "")],
    "linktarget": [(id, *target) for id, target in enumerate(TARGETS, 1)],
    "pagelinks": [
        (source, 0, target)
        for source, targets in {1: [1, 2, 3, 3, 4], 3: [2, 6], 4: [2, 65], 5: [1], 63: [1], 99: [1]}.items()
        for target in targets
    ],
    "categorylinks": [(1, 5), (3, 5), (5, 5), (63, 5)],
    "page_props": [(4, "disambiguation", ""), (2, "wikibase_item", "Q7"), (3, "wikibase_item", "Q8")],
}


def table(folder, name, values=None, wiki="enwiki", columns=None):
    listed = ",\n".join(f"  `{each}` varbinary(255)" for each in (columns or COLUMNS[name]).split())
    values = ",".join(f"({','.join(map(repr, row))})" for row in values or TABLES[name])
    return write(
        folder / f"{wiki}-{name}.sql",
        f"-- MySQL dump 10.19\n--\n-- Host: db    Database: {wiki}\nCREATE TABLE `{name}` (\n{listed}\n);\n"
        f"INSERT INTO `{name}` VALUES {values};\n-- Dump completed on 2020-01-02  6:58:29\n",
    )


def tables(folder, *names):
    return [table(folder, name) for name in names or TABLES]
