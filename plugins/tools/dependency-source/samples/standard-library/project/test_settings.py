import json
import unittest


class SettingsTest(unittest.TestCase):
    def test_an_empty_object_is_read(self):
        self.assertEqual(json.loads("{}"), {})
