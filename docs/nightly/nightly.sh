#!/bin/sh
# Downloads a Wikimedia wiki's newest dump and its daily views, checks them, and updates the index.
# Usage: nightly.sh FOLDER [SCAN OPTION]...
# It may be killed at any moment: the next run resumes. Needs curl, bzip2, flock and GNU coreutils.
set -eu

WIKI=${WIKI:-enwiki}
DAYS=${DAYS:-30}
MIRROR=${MIRROR:-https://dumps.wikimedia.org}
INDEXER=${INDEXER:-archive-indexer}
DUMP=pages-articles-multistream.xml.bz2

mkdir -p "${1:?Name the folder for the downloads and the index}"
cd "$1"
shift
mkdir -p dumps views partial

exec 9> nightly.lock
flock -n 9 || { echo "Another nightly run holds $PWD." >&2; exit 4; }

get() {
    curl --fail --silent --show-error --location --retry 3 --connect-timeout 60 \
        --speed-limit 1000 --speed-time 300 "$@"
}

# fetch URL FOLDER CHECK: a file reaches FOLDER only whole, once the command CHECK has accepted it.
fetch() {
    file=${1##*/}
    part=partial/$file
    if [ -f "$2/$file" ]; then return 0; fi
    if ! { [ -f "$part" ] && "$3" "$part" 2> /dev/null; }; then
        get --continue-at - --output "$part" "$1" || {
            # 33 is a server that cannot resume.
            if [ $? = 33 ]; then rm -f "$part"; fi
            return 1
        }
        "$3" "$part" || { echo "$file is damaged, and will be fetched anew." >&2; rm -f "$part"; return 1; }
    fi
    mv "$part" "$2/$file"
}

has_listed_sha1() { [ "$(sha1sum < "$1")" = "${listed%% *}  -" ]; }
is_whole_bzip2() { [ -s "$1" ] && bzip2 --test "$1"; }

# The list under latest/ gives the dated name, whose content cannot change during a download.
fetch_dump() {
    listed=$(get "$MIRROR/$WIKI/latest/$WIKI-latest-sha1sums.txt" |
        grep -E "^[0-9a-f]{40}  $WIKI-[0-9]{8}-$DUMP\$") || return 1
    name=${listed##* }
    dated=${name%"-$DUMP"}
    fetch "$MIRROR/$WIKI/${dated##*-}/$name" dumps has_listed_sha1 || return 1
    echo "$listed" > "dumps/$dated-sha1sums.txt"
}

# Runs before the downloads too, so that neither failing scans nor a full disk let them pile up. Of the
# dumps it keeps the newest, and the oldest, which is the last that gave a good index.
tidy() {
    printf '%s\n' dumps/"$WIKI"-*-"$DUMP" | sed '1d;$d' | while read -r old; do rm -f "${old%"$DUMP"}"*; done
    printf '%s\n' views/pageviews-*-user.bz2 | head -n "-$DAYS" | xargs -r rm
    find partial -type f -mtime +7 -delete
}
tidy

status=0
fetch_dump || { echo "The newest dump could not be fetched. Going on with the one here." >&2; status=3; }

# Yesterday's views are often not there yet. `info --max-age` notices if none ever come.
for ago in $(seq "$DAYS"); do
    day=$(date -u -d "$ago days ago" +%Y/%Y-%m/pageviews-%Y%m%d)
    fetch "$MIRROR/other/pageview_complete/$day-user.bz2" views is_whole_bzip2 ||
        echo "No views yet for ${day##*-}." >&2
done

tidy
dump=$(printf '%s\n' dumps/"$WIKI"-*-"$DUMP" | tail -n 1)
scan() { "$INDEXER" scan "$dump" --freq views --freq-days "$DAYS" --max-shrink 0.1 -o index "$@"; }

scan "$@"
# After verify has found damage, a scan rebuilds it.
"$INDEXER" verify -i index || { scan "$@"; "$INDEXER" verify -i index; }

# The old dump goes only after a good index was made without it.
find dumps -name "$WIKI-*" ! -path "${dump%"$DUMP"}*" -delete
exit "$status"
