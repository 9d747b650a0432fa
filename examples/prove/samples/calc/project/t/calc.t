use Test::More;
use Calc;

is(Calc::double(4), 8, 'doubles');
done_testing;
