#!/bin/sh
# Runs its arguments as a command, in which Node.js first loads the hook beside this file.
NODE_OPTIONS="--require \"${0%/*}/reporter.cjs\"${NODE_OPTIONS:+ $NODE_OPTIONS}"
export NODE_OPTIONS
exec "$@"
