import unittest

from greet import greeting


class GreetingTest(unittest.TestCase):
    def test_names_the_guest(self):
        self.assertEqual(greeting("world"), "Hello, world")
