"""Display forms (`⇒`, `x²`, `r₁`) spelled in ASCII, with the way back to the text as written."""

import re
from bisect import bisect_right

from eml_interp.syntax.diagnostics import CompileError, Diagnostic
from eml_interp.syntax.source import Position, Source

_SYMBOLS = {"⇒": "=>", "≥": ">=", "≤": "<=", "≠": "!=", "×": "*", "−": "-", "⟨M⟩": "<M>"}
_WORDS = {"∈": "in", "∧": "and", "∨": "or", "¬": "not", "Σ": "SUM"}
_SUPERSCRIPTS = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻ᵀ", "0123456789+-T")
_SUBSCRIPTS = str.maketrans("₀₁₂₃₄₅₆₇₈₉", "0123456789")

# A string that is never closed takes the rest, or each quote in it would start another search.
# grammar.lark says why `(?!)` is there.
STRING_OR_COMMENT = re.compile(
    r"""(?P<quotes>"{3}|'{3}|"|')(?:[^\\"']++|\\.?|(?!(?P=quotes)).|(?!))*+"""
    r"(?P<closing>(?P=quotes))?|#[^\n]*",
    re.DOTALL,
)
_FORM = re.compile(
    rf"{STRING_OR_COMMENT.pattern}"
    rf"|(?P<symbol>{'|'.join(_SYMBOLS)})"
    rf"|(?P<word>{'|'.join(_WORDS)})"
    r"|(?P<superscript>[⁰¹²³⁴-⁹⁺⁻ᵀ]+)"
    r"|(?P<name>(?<![A-Za-z0-9_])[A-Za-z_][A-Za-z0-9_]*[₀-₉][A-Za-z0-9_₀-₉]*)",
    re.DOTALL,
)


class PlainText:
    """The ASCII spelling that the lexer reads. Its offsets map back to positions in `source`."""

    def __init__(self, source: Source, part: str | None = None, first_line: int = 1) -> None:
        """Respell all of `source`, or else `part`, whose lines count from `first_line`."""
        written = source.text if part is None else part
        self.source = source
        self._first_line = first_line
        self._line_starts = [0, *(match.end() for match in re.finditer("\n", written))]
        # From each offset in `_breaks` on, the written text is that many `_shifts` away.
        self._breaks = [0]
        self._shifts = [0]
        self.text = written if written.isascii() else _FORM.sub(self._respell, written)

    def position(self, offset: int) -> Position:
        after = bisect_right(self._breaks, offset)
        written = offset + self._shifts[after - 1]
        if after < len(self._breaks):  # Inside a spelling that is longer than its form.
            written = min(written, self._breaks[after] + self._shifts[after])
        index = bisect_right(self._line_starts, written) - 1
        return Position(self._first_line + index, written - self._line_starts[index] + 1)

    def error(self, offset: int, code: str, message: str, hint: str | None = None) -> CompileError:
        where = self.position(offset)
        return CompileError([Diagnostic.at(self.source, where, code, message, hint)])

    def _respell(self, match: re.Match[str]) -> str:
        form = match.group()
        start = match.start() - self._shifts[-1]
        match match.lastgroup:
            case "symbol":
                plain, extra = _SYMBOLS[form], 0
            case "word":
                # Only where it parts two words: at the start of a line a space would indent.
                gap = (
                    " " if re.match(r"\w", match.string[match.start() - 1 : match.start()]) else ""
                )
                plain, extra = f"{gap}{_WORDS[form]} ", len(gap)
            case "superscript":
                plain, extra = "^" + form.translate(_SUPERSCRIPTS), 1
            case "name":
                return form.translate(_SUBSCRIPTS)
            case _:
                return form
        self._breaks += [start + extra, start + len(plain)]
        self._shifts += [match.start() - start - extra, match.end() - start - len(plain)]
        return plain
