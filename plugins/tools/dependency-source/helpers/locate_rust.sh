#!/bin/sh
# Finds a crate among those from a registry, from git, or in a vendor folder.
# Code writes a crate's hyphens as underscores, so each stands for both.
name=$(printf %s "$2" | sed 's/[-_]/[-_]/g')
shift 2
{
    find "$CARGO_HOME/registry/src" -mindepth 2 -maxdepth 2 | grep -E "/$name-[0-9]+\.[0-9]+\.[^/]*$"
    find "$CARGO_HOME/git/checkouts" "$PWD/$1/vendor" -name Cargo.toml \
        -exec grep -lE "^name *= *[\"']${name}[\"']" {} + | sed 's|/Cargo.toml$||'
} 2>/dev/null | sort -r | sed 's/^/found /'
