#!/bin/sh
# Finds a package that is installed under its own name, in a folder beside the manifest.
package_folders=$1 name=$2
shift 2
for project in "$@"; do
    for packages in $package_folders; do
        (cd "$project/$packages/$name" 2>/dev/null && echo "found $(pwd -P)")
    done
done
