import unittest

from billing import add_tip, split_evenly


class AddTipTest(unittest.TestCase):
    def test_adds_a_percentage(self):
        self.assertEqual(add_tip(2000, 15), 2300)

    def test_rounds_to_the_nearest_cent(self):
        self.assertEqual(add_tip(1005, 10), 1106)


class SplitEvenlyTest(unittest.TestCase):
    def test_equal_shares(self):
        self.assertEqual(split_evenly(9000, 3), [3000, 3000, 3000])

    def test_needs_a_person(self):
        with self.assertRaises(ValueError):
            split_evenly(9000, 0)
