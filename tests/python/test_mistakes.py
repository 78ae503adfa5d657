"""Each mistake is a ValueError in Python's words."""

import numpy as np
import pytest
from support import noise

import sumac

A = noise((6, 8))
READ_ONLY = np.broadcast_to(A, A.shape)
OVERLAPPING = np.lib.stride_tricks.as_strided(A.copy(), strides=(4, 4))

MISTAKES = [
    (lambda: sumac.sat(), "sat needs an array"),
    (lambda: sumac.sat(5), "sat needs an array"),
    (lambda: sumac.sat(None), "'a' holds object"),
    (lambda: sumac.sat(A, A), "sat has no use for 'b'"),
    (lambda: sumac.sat(A, pads=True), "no use for 'pads'; did you mean 'pad'"),
    (lambda: sumac.sat(A, pad="yes"), "pad= takes True or False"),
    (lambda: sumac.sat(A.astype(complex)), "holds complex128"),
    (lambda: sumac.sat(A.astype(np.longdouble)), "holds float128"),
    (lambda: sumac.sat(A.astype("M8[s]")), "'a' does not lend"),
    (lambda: sumac.sat(A.astype(str)), "'a' holds <U"),
    (lambda: sumac.sat(A[:0]), r"no samples: its shape is \(0, 8\)"),
    (lambda: sumac.sat(noise((2,) * 6)), "6 axes.*axes="),
    (lambda: sumac.sat(A, axes="cyx"), "names 3 axes"),
    (lambda: sumac.sat(A, axes="yy"), "each at most once"),
    (lambda: sumac.sat(A, axes=2), "each at most once"),
    (lambda: sumac.sat(A, axes={"b": "yx"}), "no array has that name"),
    (lambda: sumac.sat(A, dtype=complex), "dtype= takes one of"),
    (lambda: sumac.sat(A, threads=0), "threads= takes"),
    (lambda: sumac.sat(A, device="tpu"), "device= takes"),
    (lambda: sumac.sat(np.full((300, 300), 65535, np.uint16), dtype="i32"), "does not fit i32; leave out dtype="),
    (lambda: sumac.sat(A, out=np.zeros((8, 6))), r"shape is \(6, 8\), but that of out= is \(8, 6\)"),
    (lambda: sumac.sat(A, out=READ_ONLY), "out= must be a writable"),
    (lambda: sumac.sat(A, out=A.tolist()), "out= must be a writable"),
    (lambda: sumac.sat(A, out=A.astype(">f4")), "native byte order"),
    (lambda: sumac.sat(A, out=A.astype(complex)), "'out' holds complex"),
    (lambda: sumac.sat(A, out=OVERLAPPING), "strides make samples overlap"),
    (lambda: sumac.mask("a", A, out=A), "is a list"),
    (lambda: sumac.calc(), "needs its expression"),
    (lambda: sumac.calc("a +", A), r"a \+\n +\^"),
    (lambda: sumac.calc("a * gain", A, gian=2), "gain.*did you mean 'gian'"),
    (lambda: sumac.calc("a", A, k=2), "calc has no use for 'k'"),
    (lambda: sumac.calc("a + b", A, A.T), "8x6.*6x8"),
    (lambda: sumac.calc("a + x", A, x=2), "'x' already has a meaning"),
    (lambda: sumac.calc("a", a=A, A=A), "two values are named 'a'"),
    (lambda: sumac.calc("a * k", A, k=2, values={"k": 3}), "values= takes"),
    (lambda: sumac.calc("a + b", noise((2, 6, 8)), noise((3, 6, 8)), axes="nyx"), "has 2 images, but .* has 3"),
    (lambda: sumac.calc("a + b", noise((2, 1, 6, 8)), noise((2, 6, 8)), axes="ncyx"), "give each array its own"),
    (lambda: sumac.moments(A, radius=1.5), "radius= takes a whole number"),
    (lambda: sumac.moments(A, radius=1, pad=True), "radius= and pad= do not go together"),
    (lambda: sumac.normals(A), "intrinsics="),
    (lambda: sumac.normals(A, intrinsics=(1, 2)), "intrinsics= takes 4 numbers"),
    (lambda: sumac.stats(A, objets="a > 1"), "no keyword 'objets'.*objects"),
    (lambda: sumac.stats(A, by="a"), "whole"),
    (lambda: sumac.stats(A, with_="size"), "with_= takes"),
    (lambda: sumac.stats(A, physical=True), "physical= needs a spacing"),
    (lambda: sumac.mask("a", noise((2, 6, 8)), emit={"image": "a"}, axes="nyx"), "two columns named 'image'"),
    (lambda: sumac.run("sat | view", A), "only the program"),
    (lambda: sumac.run("sat -o table.npy", A), "names a file"),
    (lambda: sumac.run("sat | calc 1", A), "stage 2 does not use 'a'"),
    (lambda: sumac.run(A), "needs its pipeline"),
    (lambda: sumac.load(A), "must be a str or a Path"),
    (lambda: sumac.load(__file__, chanels="R"), "no keyword 'chanels'"),
]


@pytest.mark.parametrize("mistake, message", MISTAKES)
def test_mistake(mistake, message):
    with pytest.raises(ValueError, match=message) as caught:
        mistake()
    assert "--" not in str(caught.value)


def test_a_warning_goes_through_warnings():
    with pytest.warns(UserWarning, match="the array 'a': skipped 1 NaN"):
        assert sumac.sat([1, np.nan, 2]).tolist() == [1, 1, 3]


@pytest.mark.optional
def test_tensors_that_cannot_be_taken():
    torch = pytest.importorskip("torch")
    tensor = torch.ones(3, 4)
    with pytest.raises(ValueError, match="detach"):
        sumac.sat(tensor.clone().requires_grad_())
    with pytest.raises(ValueError, match="holds torch.bfloat16"):
        sumac.sat(tensor.bfloat16())
    for unlendable in (tensor.to_sparse(), tensor.to("meta")):
        with pytest.raises(ValueError, match="'a' does not lend"):
            sumac.sat(unlendable)


@pytest.mark.optional
def test_jax_arrays_are_not_written_or_traced():
    jax = pytest.importorskip("jax")
    with pytest.raises(ValueError, match="out= must be a writable"):
        sumac.sat(A, out=jax.numpy.zeros(A.shape))
    with pytest.raises(ValueError, match="'a' does not lend"):
        jax.jit(sumac.sat)(A)
