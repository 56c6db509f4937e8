"""Every case of tests/programs/cases, under the launcher and by hand."""

import cases
import support


class Launched(support.TestCase):
    pass


class ByHand(support.TestCase):
    pass


cases.add_tests(Launched, "launched")
cases.add_tests(ByHand, "by_hand")
