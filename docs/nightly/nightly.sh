#!/bin/sh
# Fetches a Wikimedia wiki's newest dump and its daily views, updates the index, and verifies it.
# Usage: nightly.sh FOLDER [SCAN OPTION]...
# It may be killed at any moment: the next run resumes. Needs flock.
set -eu

WIKI=${WIKI:-enwiki}
DAYS=${DAYS:-30}
INDEXER=${INDEXER:-archive-indexer}

mkdir -p "${1:?Name the folder for the downloads and the index}"
cd "$1"
shift

exec 9> nightly.lock
flock -n 9 || { echo "Another nightly run holds $PWD." >&2; exit 4; }

status=0
"$INDEXER" fetch "$WIKI" -o . --days "$DAYS" ${CONTACT:+--contact "$CONTACT"} ${TABLES:+--tables} \
    ${MIRROR:+--mirror "$MIRROR"} ${VIEWS_MIRROR:+--views-mirror "$VIEWS_MIRROR"} || status=$?
case $status in
    0) ;;
    3) echo "The download failed. Going on with what is here." >&2 ;;
    *) exit "$status" ;;
esac

# If dumps/ still holds several dumps, use the newest.
dump="dumps/$WIKI-*"
newest() { if [ $# -gt 1 ]; then for dump; do :; done; fi; }
newest dumps/"$WIKI"-*-pages-articles-multistream.xml.bz2

# A new folder has no views until the first day of them is published.
if [ "$DAYS" -gt 0 ] && [ -n "$(ls views)" ]; then
    set -- --freq views --freq-days "$DAYS" "$@"
else
    echo "Scanning without the daily views." >&2
fi

scan() { "$INDEXER" scan "$dump" --max-shrink 0.1 -o index "$@"; }
scan "$@"
# After verify has found damage, a scan rebuilds it.
"$INDEXER" verify -i index || { scan "$@"; "$INDEXER" verify -i index; }
exit "$status"
