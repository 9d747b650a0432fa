#!/bin/sh
# Asks each Python on PATH in turn, because each project has an environment of its own.
program=$1 name=$2
IFS=:
for folder in $PATH; do
    [ -x "$folder/python3" ] && "$folder/python3" -B -c "$program" "$name" && break
done
