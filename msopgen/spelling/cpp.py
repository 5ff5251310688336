"""C++11: literals, comments and names that are safe to declare."""

from __future__ import annotations

import math
import re
import struct
from collections.abc import Callable, Collection, Iterable

from msopgen.model.dtypes import DType
from msopgen.model.operator import Value

_KEYWORDS = """
alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t char32_t class co_await
co_return co_yield compl concept const const_cast consteval constexpr constinit continue decltype default delete do
double dynamic_cast else enum explicit export extern false float for friend goto if inline int long mutable namespace
new noexcept not not_eq nullptr operator or or_eq private protected public register reinterpret_cast requires return
short signed sizeof static static_assert static_cast struct switch template this thread_local throw true try typedef
typeid typename typeof union unsigned using virtual void volatile wchar_t while xor xor_eq
"""
# Object-like macros of the C library and the compiler.
_MACROS = """
BUFSIZ BYTE_ORDER CHAR_BIT CLOCKS_PER_SEC CPU_SETSIZE CSIGNAL DECIMAL_DIG E2BIG EACCES EADDRINUSE EADDRNOTAVAIL EADV
EAFNOSUPPORT EAGAIN EALREADY EBADE EBADF EBADFD EBADMSG EBADR EBADRQC EBADSLT EBFONT EBUSY ECANCELED ECHILD ECHRNG ECOMM
EDEADLK EDEADLOCK EDESTADDRREQ EDOM EDOTDOT EDQUOT EEXIST EFAULT EFBIG EHWPOISON EIDRM EILSEQ EINPROGRESS EINTR EINVAL
EIO EISCONN EISDIR EISNAM EL2HLT EL2NSYNC EL3HLT EL3RST ELNRNG ELOOP EMEDIUMTYPE EMFILE EMLINK EMSGSIZE EMULTIHOP
ENAMETOOLONG ENAVAIL ENFILE EOF EOPNOTSUPP EOVERFLOW EOWNERDEAD EPERM EPFNOSUPPORT EPIPE ERANGE ERESTART ERFKILL EROFS
ESHUTDOWN ESOCKTNOSUPPORT ESPIPE ESRCH ESRMNT ESTALE ESTRPIPE ETIME ETIMEDOUT ETOOMANYREFS ETXTBSY EUCLEAN EUNATCH
EUSERS EWOULDBLOCK EXDEV EXFULL EXIT_FAILURE EXIT_SUCCESS FD_SETSIZE INFINITY LONG_BIT MATH_ERREXCEPT MATH_ERRNO
MAXFLOAT MAX_CANON MAX_INPUT NAN NDEBUG NFDBITS NULL NZERO PIPE_BUF P_tmpdir TIMER_ABSTIME TIME_UTC WCONTINUED WEOF
WEXITED WNOHANG WNOWAIT WORD_BIT WSTOPPED WUNTRACED errno google i386 linux math_errhandling sched_priority stderr stdin
stdout unix ENXIO EPROTO
"""
# Function-like ones, which break a name that a parenthesis follows: `y(i, j)`, or a member's initialiser.
_FUNCTION_MACROS = """
FD_CLR FD_ISSET FD_SET FD_ZERO REGISTER_CPU_KERNEL REGISTER_CPU_KERNELV2 TEMP_FAILURE_RETRY TIMESPEC_TO_TIMEVAL
TIMEVAL_TO_TIMESPEC WEXITSTATUS WIFCONTINUED WIFEXITED WIFSIGNALED WIFSTOPPED WSTOPSIG WTERMSIG alloca iscanonical
issubnormal offsetof strdupa strndupa va_arg va_copy va_end va_start
"""
_RESERVED = frozenset((_KEYWORDS + _MACROS + _FUNCTION_MACROS).split())
_MACRO_FAMILIES = re.compile(
    r"_[A-Z_]\w*|SYS_\w+|L_(ctermid|cuserid|tmpnam|INCR|SET|XTND)|[FRWX]_(OK|[TU]?LOCK|TEST)|(PRI|SCN)[diouxX]\w+"
    r"|M_([12]_)?(E|PI|LN|LOG|SQRT)\w*|E(NO|NET|CONN|HOST|KEY|LIB|PROTO|REM)[A-Z]+|SNAN\w*|HUGE_VAL\w*"
    r"|(PTHREAD|CLONE|CLOCK|CLOSE_RANGE|ADJ|MOD|STA|LC|FP|ATOMIC|SCHED|L?DBL|FLT|SEEK|NL|XATTR|RENAME|ITIMER)_[A-Z0-9_]+"
    r"|[A-Z][A-Z0-9_]+_(MAX|MIN|WIDTH|ENDIAN|FILENO)"
    r"|U?INT(8|16|32|64|MAX)_C|CPU_(ALLOC|ALLOC_SIZE|FREE|(AND|CLR|COUNT|EQUAL|ISSET|OR|SET|XOR|ZERO)(_S)?)"
    r"|[bl]e(16|32|64)toh|hto[bl]e(16|32|64)|pthread_cleanup_(pop|push)(_[a-z]+_np)?|CUST_KERNEL_LOG_[A-Z]+"
)
_ESCAPES = {ord('"'): '\\"', ord("\\"): "\\\\", ord("\n"): "\\n", ord("\t"): "\\t", ord("\r"): "\\r"}


def is_keyword(name: str) -> bool:
    return name in _KEYWORDS.split()


def is_reserved(name: str) -> bool:
    """Whether the name is a keyword, or may be a macro of the standard headers."""
    return name in _RESERVED or _MACRO_FAMILIES.fullmatch(name) is not None


def identifiers(names: Iterable[str], taken: Collection[str] = ()) -> list[str]:
    """A distinct, declarable name for each one given. Those that need no change keep theirs."""
    wanted = list(names)
    plain = {name for name in wanted if name not in taken and not is_reserved(name)}
    used: set[str] = set()
    result = []
    for name in wanted:
        if name not in plain or name in used:
            base = ("v" + name.lstrip("_") if name.startswith("_") else name).rstrip("_")
            base = base.lower() if is_reserved(base + "_") else base
            base = "v_" + base if is_reserved(base + "_") else base
            name, number = base + "_", 1
            while name in used or name in plain or name in taken:
                number += 1
                name = f"{base}_{number}"
        used.add(name)
        result.append(name)
    return result


def string(text: str) -> str:
    """Bytes outside printable ASCII are octal, so the file's encoding cannot change them."""
    data = text.encode("utf-8", "surrogateescape")
    body = "".join(_ESCAPES.get(byte) or (chr(byte) if 32 <= byte < 127 else f"\\{byte:03o}") for byte in data)
    return '"' + re.sub(r"(?<=\?)\?", r"\\?", body) + '"'  # `??` starts a trigraph


def integer(value: int) -> str:
    # The digits of the lowest value overflow before the sign applies.
    return "-9223372036854775807 - 1" if value == -(2**63) else str(value)


def float32(value: float) -> str:
    """Infinity and NaN need <limits>. The value must be within the range of a float."""
    if math.isnan(value):
        return "std::numeric_limits<float>::quiet_NaN()"
    if math.isinf(value):
        return ("-" if value < 0 else "") + "std::numeric_limits<float>::infinity()"
    (rounded,) = struct.unpack("f", struct.pack("f", value))
    return f"{float(value if rounded else rounded)!r}f"


def literal(value: Value, dtype_name: Callable[[DType], str]) -> str:
    """An attribute's value. Each API has its own names for dtypes."""
    if isinstance(value, tuple):
        return "{" + ", ".join(literal(item, dtype_name) for item in value) + "}"
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, int):
        return integer(value)
    if isinstance(value, float):
        return float32(value)
    return string(value) if isinstance(value, str) else dtype_name(value)


def comment_lines(text: str) -> list[str]:
    """Lines that are safe after `// `: none can continue onto the next line or carry a control character."""
    lines = ("".join(char if char.isprintable() else " " for char in line).rstrip() for line in text.splitlines())
    return [line.replace("??/", "?? /") + ("." if line.endswith("\\") else "") for line in lines]


def comment(text: str, indent: int = 0) -> str:
    """A `//` comment. The first line is not indented, since a template has already placed it."""
    return ("\n" + " " * indent).join(f"// {line}".rstrip() for line in comment_lines(text))


def braced(items: Iterable[str], column: int, width: int = 116) -> str:
    """A braced list whose `{` stands at `column`, filled to `width` with later lines under the first item."""
    lines: list[str] = []
    for item in items:
        if lines and column + len(lines[-1]) + len(item) + 3 <= width:
            lines[-1] += f", {item}"
        else:
            lines.append(item)
    return "{" + (",\n" + " " * (column + 1)).join(lines) + "}"
