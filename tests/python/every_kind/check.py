"""Runs against the binding that test_every_kind.py builds."""

import array

import papi
import pytest
from papi import _papi

box = papi.new_box(5)
total, boxes = box.sum([papi.new_box(1), papi.new_box(2)])
assert (total, [each.sum([]).sum for each in boxes]) == (8, [1, 2])
assert _papi._closed_boxes() == 2
assert not hasattr(papi, "_closed_boxes")
assert papi.Box.__doc__ == 'Holds a number. """ \\u */ {{ é \\'
with pytest.raises(TypeError, match="must be Box, not EventSet"):
    box.sum([papi.EventSet()])

values = array.array("q", [0, 0])
box.fill(values, -3)
assert list(values) == [-15, -15]

echo = papi.import_(is_=True, lambda_=2**32 - 1, self_=2**64 - 1, d=0.5, e=-7, f=2**31)
assert echo == (True, 2**32 - 1, 2**64 - 1, 0.5, -7, 2**31)
assert (echo.not_, echo.count) == (True, 2**64 - 1)
assert (type(echo.x), type(echo.y)) == (papi.Nothing, papi.NoFlags)
for negative in ((-1, 0), (0, -1)):
    with pytest.raises(OverflowError):
        papi.import_(True, *negative, 0, 0, 0)

branch = papi.grow(["é", "\udcff"], [1, 2.5])
assert branch == papi.Branch(papi.Leaf("é", (1, 2.5)), (papi.Leaf("\ufffd", (1, 2.5)),), 2**64 - 1)
assert (branch.first.from_, branch.first.tuple_) == ("é", (1, 2.5))
