"""Parse a Markdown or LaTeX table cell into plain text, or into a number with any ± value."""

import html
import re
from dataclasses import dataclass

from realgain.claims.numbers import Printed
from realgain.vocabulary.tables import NO_SCORE

BRACED = r"\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*\}"
"""A LaTeX argument, with up to two more levels of braces in it."""
_OPTIONAL = r"(?:\[[^\]]*\])?"
# These stand around a superscript, which is part of a name but only a footnote on a number.
_UP, _DOWN = "\ue000", "\ue001"

# These stand around a command that the source does not define, such as \ours. It may be a name.
_OWN, _END = "\ue002", "\ue003"

_LATEX_STYLE = re.compile(
    r"(text|math)?(bf|it|rm|sf|tt|sc|em)|bfseries|itshape|scshape|boldmath|tiny|(normal|script"
    r"|footnote)size|small(er)?|large|(script)+style|q?quad|centering|xspace|newline|hfill|strut"
)
_LATEX_BOLD = re.compile(r"\\(textbf|mathbf|bf|bfseries|boldsymbol|bm|boldmath|pmb|best)(?![a-z])")
_LATEX_SYMBOLS = {
    **{"pm": "±", "textpm": "±", "std": "±", "uparrow": "↑", "downarrow": "↓", "times": "×"},
    **{"textuparrow": "↑", "textdownarrow": "↓", "bigtriangleup": "▲", "bigtriangledown": "▼"},
    **{"dag": "†", "dagger": "†", "ddag": "‡", "ddagger": "‡", "ast": "*", "star": "*"},
    **{"Delta": "Δ", "alpha": "α", "beta": "β", "gamma": "γ", "lambda": "λ", "epsilon": "ε"},
    **{"sim": "≈", "approx": "≈", "textless": "<", "textgreater": ">"},
    **{"checkmark": "✓", "Checkmark": "✓", "cmark": "✓", "surd": "✓", "xmark": "✗"},
}
# Their first argument is a colour, a length or a reference, and is not printed.
_LATEX_UNPRINTED = re.compile(
    r"\\(?:cite[a-z]*|ref|label|footnote|tnote|(?:cell|row|text)?color|colorbox|[hv]space|parbox"
    rf"|h?phantom|(?:rotate|scale|raise)box|href|(?:fontsize|rule){_OPTIONAL}{BRACED})\*?\s*"
    rf"{_OPTIONAL}{_OPTIONAL}{BRACED}|\\begin\{{tabular\}}{_OPTIONAL}{BRACED}|\\end\{{tabular\}}"
    rf"|\\(?:footnotemark|makecell|shortstack){_OPTIONAL}"
)
_SUBSCRIPT_DIGITS = str.maketrans("₀₁₂₃₄₅₆₇₈₉", "0123456789")

_NUMBER = r"(?:[1-9]\d{0,2}(?:,\d{3})+(?:\.\d+)?|\d+(?:[.,]\d+)?|\.\d+)(?:e[+-]?\d\d?)?(?: ?%)?"
_ENTRY = re.compile(
    rf"(?P<mean>[+-]? ?{_NUMBER}) ?(?:_? ?\(? ?± ?(?P<signed>{_NUMBER}) ?\)?"
    rf"|_ ?(?P<lowered>{_NUMBER})|_? ?\( ?(?P<bracketed>{_NUMBER}) ?\))?"
)
_FOOTNOTES = re.compile(
    f"{_UP}[^{_DOWN}]*{_DOWN}|{_OWN}[a-z]*{_END}|[†‡§¶*∗★▲▼⁰¹²³⁴-⁹ᵃᵇᶜᵈ]|\\[\\^?\\d+\\]"
    # A gain over some other number, as in 85.3 (+1.2).
    rf"|(?<=[\d%)]) ?(?:_? ?\( ?(?:[+\-↑↓] ?{_NUMBER}|{_NUMBER} ?[↑↓]) ?\)"
    rf"|_ ?(?:[+\-↑↓] ?{_NUMBER}|{_NUMBER} ?[↑↓])|[↑↓] ?(?:{_NUMBER})?)"
)


@dataclass(frozen=True)
class Entry:
    """A number in a published table, with its ± value if any, and whether it is bold."""

    mean: Printed
    spread: Printed | None
    bold: bool

    @property
    def text(self) -> str:
        return self.mean.text + (f" ± {self.spread.text}" if self.spread else "")


Contests = dict[str, dict[str, Entry]]
"""For each data set, the number of each method that has one."""


@dataclass(frozen=True)
class Text:
    """A table cell's text without its Markdown or LaTeX markup, and whether it is bold."""

    plain: str = ""
    bold: bool = False

    @classmethod
    def of_markdown(cls, source: str) -> "Text":
        bold = bool(re.search(r"\*\*\S.*\*\*|(?<!\w)__\S.*__|<(b|strong)>", source))
        if "$" in source:
            bold = bold or bool(_LATEX_BOLD.search(source))
            source = re.sub(r"\$[^$]*\$", lambda math: cls.of_latex(math[0]).plain, source)
        for pattern, kept in (
            (r"!?\[([^\]]*)\]\([^)]*\)", r"\1"),
            (r"<sup>\s*((?:±|&plusmn;).*?)</sup>|<sub>(.*?)</sub>", r"_\1\2"),
            (r"<sup>(.*?)</sup>", rf"{_UP}\1{_DOWN}"),
            (r"</?[a-zA-Z][^<>]*>", " "),
            (r"(?<![\w\\])(\*{1,3}|_{1,2}|`)(?=\S)(.+?)\1(?!\w)", r"\2"),
            (r"\\(?=[^\w\s]|_)", ""),
        ):
            source = re.sub(pattern, kept, source)
        return cls(" ".join(html.unescape(source).replace("\u200b", "").split()), bold)

    @classmethod
    def of_latex(cls, source: str) -> "Text":
        text = _LATEX_UNPRINTED.sub("", source.replace("{,}", ","))
        for pattern, kept in (
            (r"\s*\\(?:times|cdot)\s*10\^\{?([+-]?\d+)\}?", r"e\1"),
            (r"\\textsubscript", "_"),
            (r"\\ding\s*\{5[12]\}", "✓"),
            (r"\\ding\s*\{\d+\}", "✗"),
            (r"(?:\^|\\textsuperscript)(?=\{[^}]*\\pm)", ""),
            (rf"(?:\^|\\textsuperscript)({BRACED}|\\[a-zA-Z]+|.)", rf"{_UP}\1{_DOWN}"),
            (r"\\allowbreak\{\}|\\penalty\d+\{\}|(?<!\\)\$|\\[()]", ""),
            (r"\\([a-zA-Z]+)(?=(\s*\{(?!\}))?)", _spelled),
            # A space, and not nothing, so that two numbers never run into one.
            (r"\\[\\ ,;:!]|(?<!\\)[{}~]", " "),
            (r"\\(.)", r"\1"),
            (r"(?<=[(_\ue000]) +| +(?=[)\ue001])", ""),
        ):
            text = re.sub(pattern, kept, text)
        return cls(" ".join(text.split()), bool(_LATEX_BOLD.search(source)))

    @property
    def name(self) -> str:
        """The cell's text as a row or column name, with a superscript written as in `R^2`."""
        name = re.sub(f"[{_UP}-{_END}]", "", re.sub(f"{_UP}(?=\\w)", "^", self.plain))
        return name if name.strip("-–— ") else ""

    @property
    def _bare(self) -> str:
        text = re.sub("[−–—]", "-", self.plain.lower())
        text = re.sub(r"\+ ?/? ?-", "±", text)
        text = re.sub("[₀-₉][₀-₉.]*", lambda low: "_" + low[0].translate(_SUBSCRIPT_DIGITS), text)
        return " ".join(_FOOTNOTES.sub(" ", text).split())

    @property
    def is_blank(self) -> bool:
        """Whether the cell says that there is no score."""
        return not re.search(r"\w", self._bare) or self._bare in NO_SCORE

    @property
    def is_tick(self) -> bool:
        return self.plain.rstrip("\ufe0f") in ("✓", "✔", "✅", "☑", "√")

    @property
    def entry(self) -> Entry | None:
        """The cell's number, or None if it does not plainly hold one."""
        if not (found := _ENTRY.fullmatch(self._bare)):
            return None
        mean, spread = found["mean"], found["signed"] or found["lowered"] or found["bracketed"]
        if not found["signed"] and "." in mean and spread and spread.isdecimal():
            return None  # In 93.3(5), the 5 may be a rank, a footnote or 0.5.
        if not (first := _printed(mean)) or (spread and not _printed(spread)):
            return None
        second = _printed(spread) if spread else None
        if second and second.percent and not first.percent and abs(first.value) <= 1:
            return None  # In 0.85 ± 2%, the 2% may be of 0.85 or of 1.
        return Entry(first, second, self.bold)


def _spelled(command: re.Match[str]) -> str:
    """Return the plain text that replaces a matched LaTeX command, such as ± for `pm`.

    Formatting commands become a space. An unknown command without an argument keeps its name.
    """
    name, argument = command.groups()
    if name in _LATEX_SYMBOLS:
        return _LATEX_SYMBOLS[name]
    return " " if argument or _LATEX_STYLE.fullmatch(name) else f"{_OWN}{name}{_END}"


def _printed(number: str) -> Printed | None:
    number = number.replace(" ", "")
    has_thousands = re.match(r"[+-]?[1-9]\d{0,2}(,\d{3})+(?!\d)", number)
    is_short = len(number) <= 30  # as `Printed` requires
    plain = number.replace(",", "" if has_thousands else ".")
    return Printed.of(plain, "A cell") if is_short else None
