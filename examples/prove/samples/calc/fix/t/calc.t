use Test::More;
use Calc;

is(Calc::double(4), 8, 'doubles');
is(Calc::add(2, 3), 5, 'adds');
done_testing;
