import jax
import numpy as np
import pytest

from jaxfd.samplers import TARGETS, targets

# KAMS's sets A to H: Tables 3 and 4, and then Tables 5 and 9.
PAPER = [
    ([500, 15, 12, 9, 7, 5], [500, 105, 84, 63, 49, 35]),
    ([500, 30, 23, 15, 14, 10], [500, 210, 161, 105, 98, 70]),
    ([500, 75, 61, 52, 29, 25], [500, 500, 427, 364, 203, 175]),
    ([500, 150, 130, 106, 70, 50], [500, 500, 500, 500, 490, 350]),
    ([480, 8, 6, 5, 4], [480, 56, 42, 35, 28]),
    ([480, 12, 11, 9, 6], [480, 84, 77, 63, 42]),
    ([480, 40, 33, 27, 20], [480, 280, 231, 189, 140]),
    ([480, 96, 82, 65, 48], [480, 480, 480, 455, 336]),
]


@pytest.mark.parametrize(("before", "after"), PAPER)
def test_multiply_reproduces_tables_5_and_9(before, after):
    assert targets.multiply(np.array(before)).tolist() == after


def test_balance_follows_equation_7():
    assert targets.balance(np.array([500, 20, 100]), beta=0.25).tolist() == [500, 140, 200]


@pytest.mark.parametrize("policy", TARGETS.values())
def test_policies_stay_on_the_host_and_agree_under_jit(policy):
    counts = np.array([300, 0, 7, 250])
    wanted = policy(counts)
    assert isinstance(wanted, np.ndarray)
    assert wanted[1] == 0
    assert (wanted >= counts).all()
    np.testing.assert_array_equal(jax.jit(policy)(counts), wanted)
