# shellcheck shell=sh
# Lets a repeat on the same tree start from the classes that the first run compiled.
#
# Maven compiles and tests in one process, and a separate step to compile would cost a second start.
# So its output is saved after the tests, without anything that was written once they had begun.

# Lists the output folder of each module.
list_targets() {
    find . -name src -prune -o -name target -type d -prune -print
}

# Prints a checksum of the names and contents of the files in the tree $1, apart from output.
checksum_sources() {
    (cd "$1" && find . \( -name .git -o -path '*/target' ! -path '*/src/*' \) -prune -o ! -type d -print0 |
        sort -z | tar -c --mtime=@0 --null -T - | sha256sum)
}

# Prints the newest file that `find` lists for these arguments.
find_newest() {
    find "$@" -type f -printf '%T@ %p\n' 2>/dev/null | sort -n | tail -n 1 | cut -d ' ' -f 2-
}

# Lists what Maven had written when it finished compiling. Most builds record that in `maven-status`.
list_compiled_files() {
    list_targets | while IFS= read -r target; do
        last_file=$(find_newest "$target/maven-status")
        [ -n "$last_file" ] || last_file=$(find_newest "$target/classes" "$target/test-classes" -name '*.class')
        # A test may copy a file with its old time, but cannot set the time of its last change.
        [ -z "$last_file" ] || find "$target" -type f \( ! -cnewer "$last_file" -o -samefile "$last_file" \) -print0
    done
}

# Unpacks the classes from the cache folder $2, if they are of the tree $1 and of the options $3.
restore_classes() {
    classes_archive=
    # Output that is there already comes from elsewhere, and is left as it is.
    [ -z "$(list_targets)" ] || return 0
    sources_checksum=$(checksum_sources "$1") || return 0
    classes_archive=$2/$(printf '%s\n' "$sources_checksum" "$3" | sha256sum | cut -c 1-64).tar
    # The classes get the present time, so that they count as newer than their sources.
    [ ! -f "$classes_archive" ] || tar -xmf "$classes_archive"
}

# Saves the classes of the tree $1 in the cache folder $2.
save_classes() {
    [ -n "$classes_archive" ] && [ ! -f "$classes_archive" ] || return 0
    # A build that also wrote outside its output folders would be restored only in part.
    [ "$(checksum_sources "$1")" = "$sources_checksum" ] || return 0
    mkdir -p "$2" && list_compiled_files | tar -cf "$2/partial" --null -T - && mv "$2/partial" "$classes_archive"
}
