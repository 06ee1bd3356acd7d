"""Reduce a failure's output to its cause, in words that are the same each time it happens.

There are two steps: find the telling line, and take out of it what belongs to this one occasion.
"""

import re
from collections.abc import Iterator
from itertools import chain, pairwise

# Only so much of an output's start, of its end and of each line is read, which bounds the time.
_EDGE_LENGTH, _LINE_LENGTH = 30_000, 400
_CAUSE_LENGTH = 160
_GAP = "…"  # Stands for what was taken out.

_COLOUR = re.compile(r"\x1b\[[\d;?]*+[A-Za-z]")
_LABEL = re.compile(r"^(?:(?:output|stdout|stderr): |\[[\w/:. -]++\] ++|\S++ ++\| )", re.I)
_EXIT_STATUS = re.compile(
    r"\W*+(?:\w++:? ++){0,4}(?:exit(?:ed)?(?: with)?(?: exit)? ?(?:code|status)|non-zero exit \w++)"
    r"\W*+\d++\W*+$",
    re.I,
)
# Lines that are no cause, whatever words they hold.
_NOISE = re.compile(
    r"""
      \s*+(?:[=_!*#~─━⎯-]{3}|>\ |\$\ |//|\#\ |@@|\d++\ *+[|│])      # Banners, echoes and source.
    | (?:\S++\ ++){0,2}\W*+\w*(?:warn(?:ing)?|note|hint|help|info|notice|usage)(?:[:\]\[]|\ \w)
    | \W*+(?:(?:found|tests?|test\ \w++|summary):?\ ++)?\d++\ (?:\w++\ )?
      (?:error|fail|pass|test|issue|problem|example)                # Counts.
    # Reports that another program failed, which has said why if anything has.
    | npm\ (?:err!|error)\ (?:code|errno|syscall|path|workspace|location|command|lifecycle
                             |a\ complete\ log)
    | g?make\S*+\ \*+\ \[
    | .*(?:ld\ returned\ \d|linker\ command\ failed|test\ failed,\ to\ rerun
          |command\ failed\ with\ exit\ code)
    | (?:command|directory|signal|wall\ time|process\ group\ \w++|background\ pids):
    | traceback\ \(
    """,
    re.X | re.I,
)

_PLACE = r"\S+?(?::\d++(?::\d++)?|\(\d++,\d++\))(?::in \S++|:| -)"  # As in `cart.py:3:1:`.
_SHELL = r"(?:\(eval\)|\S*?\b(?:ba|da|z)?sh)(?::(?: -c:| eval:)?(?: line| ?\w+:)? ?\d++)?: "
_EXCEPTION = r"(?:[\w$]++\.)*+(?:[A-Z]\w*)?(?:Error|Exception)\b"
_THROWN = r"(?:\*\* |Uncaught |Caused by: |Exception in thread \S++ )"
_SEVERITY = r"(?i:fatal error|error|fatal|panic)(?:\[[\w-]++\]| [A-Z]++\d++)?"
_COMPLAINT = (
    r"\b(?:no such|not found|no \w++ (?:\w++ )?found|can ?not|can't|could ?n[o']t|unable to|denied"
    r"|not (?:permitted|allowed|recognized|installed)|does ?n[o']t (?:exist|match)|already \w++"
    r"|refused|rejected|blocked|forbidden|unauthorized|timed out|killed|aborted|conflict|invalid"
    r"|unknown|unrecognized|unexpected|undefined|missing|illegal|segmentation fault|no space left"
    r"|unavailable|unreachable|unsupported|is (?:locked|required)|expired|exceeded|mismatch"
    r"|out of memory|nothing to commit|no rule to|fail(?:ed|ure)|error(?:ed)?)\b"
)
# What a telling line looks like, in ranks from the surest sign down. The group is what tells.
_SIGNS = [
    re.compile("|".join(rank))
    for rank in (
        [r"E {2,}+(.+)"],  # The line that pytest marks.
        [
            rf"\s*+{_THROWN}?(\(?{_EXCEPTION}(?: \[\w++\])?[:)] .+)",  # KeyError: …
            rf"\[({_EXCEPTION}: .+)\]",  # [TypeError: …]
            rf"\W*+(?:{_PLACE} )?(?:[\w.+-]++: )?({_SEVERITY}: .+)",  # a.c:3:5: error: …
        ],
        [
            r"(?:FAILED|ERROR) \S++ - (.+)",  # FAILED test_a - …
            r"npm (?:ERR!|error) (.+)",
            r"\s*+[\xd7✗✘❌] ++(.+)",
            r".*?: (undefined reference to .+)",
        ],
        [
            r"\s*+\S+?\.\w++:\d++:\d++: (.+)",  # a.go:3:5: …
            r"\s++\S+?_test\.go:\d++: (.+)",
        ],
        [
            r"([A-Z]{1,5}\d{3,4} .+)",  # A linter's code, as in F401.
            r"\s++\d++:\d++ ++error ++(.+?)(?:  |$)",  # 3:5  error  …
        ],
        [r"\s*+((?:Assertion|Failure/Error|assertion)\b.+|expect\(.+)"],
        # Words of complaint, but not in what looks like code or a match of grep.
        [rf"(?i)\s?(?=[\w./(-]\S*+ )(?![^ ]*?:\d++[:-]\s)(?=.*?{_COMPLAINT})(.*[^{{(;,])$"],
        [r"""\s*+(?:[\[{].*?)?"(?:message|error)": ?"((?:[^"\\]|\\.)++)"""],  # A message in JSON.
    )
]
_SHELLS_COMPLAINT = re.compile(_SHELL + "(.+)")
_ANNOUNCEMENT = re.compile(r"(?:panicked at \S+:|What went wrong:|failed to run)$")
_TRACEBACK = "Traceback (most recent call last):"

_LEAD = re.compile(rf"^(?:[^\w'\"`(/.~=-]++|-\d++: |{_PLACE} |{_SHELL}|(?i:error): )++")
_QUOTED = re.compile(
    r"""(?<!\w)(?:'.*?(?:'(?!\w)|$)|"(?:[^"\\]|\\.)*+"?|`[^`]*+`|`[^']*+'?"""
    r"|\u2018[^\u2019]*+.?|“[^”]*+.?"
    r"|(?:(?<=current branch )|(?<=undefined: )|(?<=not used: ))\S++)"  # Names left unquoted.
)
_WORD = re.compile(r"[^\s()\[\]{}<>,;=]*[^\s()\[\]{}<>,;=.:!?]")
_PARTICULAR = re.compile(
    r"""
      .*[/\\].* | [\w.*-]*\.[a-z]{1,5}(?::\d+)*                     # Paths and file names.
    | [#$v+-]?\d.*                                                  # Numbers, sizes and times.
    | (?=.*\d)(?:[\da-f-]{6,}|.*\d[a-zA-Z]+\d.*|.*[_:#-]\d+|.*\d{5}.*)  # Ids.
    """,
    re.X,
)
_SENTENCE_END = re.compile(r"(?<!\be\.g)(?<!\bi\.e)[.!?](?:\s|$)| // |[。\uff01\uff1f]")
_ASIDE = re.compile(rf" ?[(\[{{][^()\[\]{{}}]*{_GAP}[^()\[\]{{}}]*[)\]}}]")
_GAPS = re.compile(rf"{_GAP}(?:[ ,]*+{_GAP})++")
# A gap at the end, where the words before it read well without.
_LAST_GAP = re.compile(rf"(?<=\w{{4}})(?<!from)(?<!with)(?<!named)(?<!after) {_GAP}$")
_NOT_FOUND = re.compile(r"^command not found: (\S+)$")
# A line of these words alone says that something failed, and not why.
_EMPTY_WORDS = {
    "build",
    "compilation",
    "error",
    "errors",
    "fail",
    "failed",
    "failure",
    "fatal",
    "none",
    "empty",
    "task",
}


def cause_of_failure(output: str, command: str | None) -> str | None:
    """The first sentence of the telling line, less its particulars. None if no line tells.

    `command` is what a shell was given, if the output is a shell's.
    """
    lines = _plain_lines(output)
    echoes = set(_WORD.findall(_QUOTED.sub(_GAP, (command or "")[: _LINE_LENGTH * 5])))
    for line in _telling_lines(lines, from_shell=command is not None):
        cause = _generalize(line, echoes)
        if set(re.findall(r"[^\W\d_]{2,}", cause.lower())) - _EMPTY_WORDS:
            return cause
    return None


def telling_line(output: str, command: str | None) -> str:
    """The line that tells the cause, with its particulars, or else the first line."""
    lines = _plain_lines(output)
    telling = chain(_telling_lines(lines, from_shell=command is not None), lines)
    return next(filter(None, telling), "").strip()


def _plain_lines(output: str) -> list[str]:
    if len(output) > 2 * _EDGE_LENGTH:
        output = f"{output[:_EDGE_LENGTH]}\n{output[-_EDGE_LENGTH:]}"
    lines = [line[:_LINE_LENGTH].rstrip() for line in _COLOUR.sub("", output).splitlines()]
    return [_LABEL.sub("", line) for line in lines if line]


def _telling_lines(lines: list[str], *, from_shell: bool) -> Iterator[str]:
    """Yield the lines that may tell the cause, the likeliest first."""
    said = [line for line in lines if not _EXIT_STATUS.match(line)]
    telling = [line for line in said if not _NOISE.match(line)]
    if not telling:
        return
    # A tool begins with its message. A program may print anything first.
    if not from_shell and len(said) == len(lines) and telling[0] == lines[0]:
        yield telling[0]
    if found := _SHELLS_COMPLAINT.match(telling[-1]):  # It ended the command, whatever came before.
        yield found[1]
    if _TRACEBACK in said and not any(line.startswith("E  ") for line in said):
        after = said[len(said) - said[::-1].index(_TRACEBACK) :]
        yield next((line for line in after if not line.startswith(" ")), "")
    yield from (line for before, line in pairwise(telling) if _ANNOUNCEMENT.search(before))
    for sign in _SIGNS:
        for found in filter(None, map(sign.match, telling)):
            yield found[found.lastindex or 0]
    if len(said) == 1 and " " in said[0].strip():
        yield said[0]


def _generalize(line: str, echoes: set[str]) -> str:
    """Keep the first sentence, less paths, quoted text, echoed commands, numbers and ids."""
    text = _QUOTED.sub(_GAP, " ".join(_LEAD.sub("", line).split()))
    text = _NOT_FOUND.sub(r"\1: command not found", text)  # Shells differ in the order.
    first, *others = _SENTENCE_END.split(text, maxsplit=1)[0].split(": ")
    clauses = [first, *(clause for clause in others if not _is_echo(clause, echoes))]
    clauses = [_WORD.sub(_keep_if_general, clause) for clause in clauses]
    text = ": ".join(clause for clause in clauses if clause.strip(f"{_GAP} .:"))
    text = _GAPS.sub(_GAP, _ASIDE.sub("", text)).strip(" :,")
    return _LAST_GAP.sub("", text)[:_CAUSE_LENGTH]


def _is_echo(clause: str, echoes: set[str]) -> bool:
    words = _WORD.findall(clause)
    return sum(word in echoes for word in words) > 0.7 * len(words)


def _keep_if_general(word: re.Match[str]) -> str:
    return _GAP if _PARTICULAR.fullmatch(word[0]) else word[0]
