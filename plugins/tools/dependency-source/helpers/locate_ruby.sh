#!/bin/sh
# Finds the version of a gem that the bundle has, or else the newest that is installed.
name=$2
shift 2
program='puts "found #{Gem::Specification.find_by_name(ARGV[0]).gem_dir}"'
for project in "$@"; do
    (cd "$project" && ruby -rbundler/setup -e "$program" "$name") && exit
done
ruby -e "$program" "$name"
