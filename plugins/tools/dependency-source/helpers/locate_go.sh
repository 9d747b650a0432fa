#!/bin/sh
# Finds a package by its import path, or a module by its path or by the end of that.
name=$2
shift 2
for project in "$@"; do
    folders=$(
        cd "$project" || exit
        go list -e -find -f '{{.Dir}}' "$name" | grep '^/' ||
            go list -e -m -f '/{{.Path}} {{.Dir}}' all | grep -E "/$name([/.]v[0-9]+)? /" | cut -d ' ' -f 2-
    )
    if [ -n "$folders" ]; then
        echo "$folders" | sed 's/^/found /'
        break
    fi
done
