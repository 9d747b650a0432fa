package Calc;
use strict;

sub add {
    my ($left, $right) = @_;
    return $left - $right;
}

sub double { return $_[0] * 2 }

1;
