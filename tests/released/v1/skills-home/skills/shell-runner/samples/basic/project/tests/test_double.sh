. ./calc.sh
test "$(double 4)" = 8
