#!/bin/sh
# Searches, lists or shows a path inside one location of a dependency.
location=$1 path=$2 pattern=$3 start_line=$4 max_bytes=$5
export LC_ALL=C

# Prints as many lines as fit from start_line on. With the argument 1, it numbers them.
page() {
    cut -c 1-300 | awk -v numbered="$1" -v start="$start_line" -v room="$max_bytes" '
        NR >= start && room > 0 {
            line = $0
            if (numbered) line = NR "\t" line; else sub(/^\.\//, "", line)
            print line
            room -= length(line) + 1
            last = NR
        }
        END {
            if (NR == 0) print "Nothing was found."
            else if (!last) print "There are only " NR " lines."
            else if (last < NR) print "[of " NR " lines; goes on at start_line " last + 1 "]"
        }'
}

if [ -f "$location" ]; then
    [ -n "$path" ] || path=${location##*/}
    [ "$path" = "${location##*/}" ] || exit 3
    location=${location%/*}
fi
cd "$location" || exit
# The path may start at or above the package's own folder, as that of an import does.
[ -e "./$path" ] || path=${path#*"${location##*/}"/}
target=.${path:+/$path}
[ -e "$target" ] || exit 3

if [ -n "$pattern" ]; then
    # Not every grep has -P, and a pattern that is no regular expression is taken as plain text.
    for syntax in -P -E -F; do
        grep "$syntax" -e "$pattern" /dev/null 2>/dev/null
        [ $? = 2 ] || break
    done
    grep -rnIH "$syntax" --exclude-dir=node_modules --exclude='*.map' -e "$pattern" "$target" |
        sort -s -t : -k 1,1 | page 0
elif [ -d "$target" ]; then
    find "$target" \( -name node_modules -o -name __pycache__ -o -name .git \) -prune -o ! -type d -print |
        sort | page 0
elif [ -s "$target" ] && ! grep -qI '' "$target"; then
    echo "$path is a binary file."
else
    page 1 <"$target"
fi
