package Calc;
use strict;
use Calc::Rounding;

# Sums two prices, in €.
sub add {
    my ($left, $right) = @_;
    return Calc::Rounding::cents($left + $right);
}

sub double { return add($_[0], $_[0]) }

1;
