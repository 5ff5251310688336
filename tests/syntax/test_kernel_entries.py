"""The one finder of a kernel's entries."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from msopgen.syntax.cpp_file import CppFile
from msopgen.syntax.kernel_entries import entries, outlined
from msopgen.syntax.text import Source


def found(text):
    def spelled(items):
        return items and ["".join(token.text for token in item) for item in items]

    return [
        (entry.name, spelled(entry.head.arguments), spelled(entry.template), entry.cores, entry.is_defined)
        for entry in entries(CppFile(Source("kernel.asc", text)))
    ]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('extern "C" __global__ __aicore__ void add(GM_ADDR x) {}', ("add", ["GM_ADDRx"], None, None, True)),
        ("REGISTER(A)\n__vector__ __global__ void f();", ("f", [], None, (0, 1), False)),
        ("__global__ __cube__ ALIGNED(8) void FFT(int n) {}", ("FFT", ["intn"], None, (1, 0), True)),
        (
            "}\ntemplate <class T, int N = (2 > 1), class P = Pair<T, T>>\n"
            "__schedmode__(1) __global__ __mix__(1, 2) void k(__gm__ T* x, Pair<T, int> p) {}",
            ("k", ["__gm__T*x", "Pair<T,int>p"], ["classT", "intN=(2>1)", "classP=Pair<T,T>"], (1, 2), True),
        ),
    ],
)
def test_an_entry_has_its_parameters_template_and_cores(text, expected):
    assert found(f"void host(int);\n{text}\n// __global__ void no();\n#if 0\n__global__ void no();\n#endif") == [
        expected
    ]


@settings(derandomize=True, max_examples=150, deadline=None)
@given(
    st.lists(st.sampled_from(["__global__", "template", "__mix__", "void", "f", "1", ">>", *"<>(),;{"]), max_size=12)
)
def test_any_tokens_give_no_more_entries_than_marks(words):
    assert len(found(" ".join(words))) <= words.count("__global__")


def test_only_what_is_surely_not_inline_is_outlined():
    text = """
    namespace n { __aicore__ void plain(int a) { call(a); } }
    __aicore__ inline void fine() {}  __aicore__ FORCE_INLINE void by_macro() {}
    template <class T> __aicore__ void generic(T) {}
    struct K { __aicore__ void member() {} __aicore__ __attribute__((noinline)) void marked() {} __aicore__ inline void later(); };
    __aicore__ void K::later() {}
    __aicore__ inline void declared();  __aicore__ void declared() {}  __aicore__ void elsewhere();
    extern "C" __global__ __aicore__ void entry() {}
    """  # noqa: E501
    assert [call.name for call in outlined(CppFile(Source("kernel.cpp", text)))] == ["plain", "marked"]
