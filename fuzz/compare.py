"""Compares the evaluator with HTCondor's on generated expressions. Needs `condor_history` on the PATH.

The grammar stays clear of the differences that docs/language.md lists.
"""

from __future__ import annotations

import random
import re
import subprocess
import sys
import tempfile

AD = """\
ClusterId = 1
ProcId = 0
i = 7
j = -3
r = 2.5
s = "Alice"
t = "a, b,c"
b = true
l = {1, 2.5, 3}
m = {"a", "B"}
ad = [x = 1; y = x + 1]
e = i + r
u = undefined
*** ClusterId = 1 ProcId = 0
"""

#: What each <letter> may become, separated by two spaces. Capitals are the leaves of small letters.
GRAMMAR = {
    "N": "0  1  2  10  -1  -7  100  0.0  0.5  -2.5  1e3  i  j  r  e  MY.i  ad.x  ad.y  l[0]  l[1]",
    "S": '""  "a"  "A"  "abc"  "12"  "1.5"  " x "  "a,b"  "1,2,3"  "9.0.1"  "u@h"  "true"  s  t  m[1]',
    "B": "true  false  b",
    "L": "l  m  {}  {1,2}  {-0.5,4}",
    "A": "<N>  <S>  <B>  undefined  error  u  missing  TARGET.i  l[5]  ad.z",
    "P": "1  2  3  8",
    "R": '"a"  "^a"  "c$"  "[0-9]+"  "\\d\\.\\d"  "(a|b),"  "(?i)ALICE"  "(.)\\1"  "a(?=b)"',
    "F": '""  "i"',
    "C": "==  !=  <  <=  >  >=  =?=  =!=",
    "O": "+  -  *  /  %",
    "I": "|  &  ^",
    "J": "&&  ||",
    "n": """<n> <O> <n>  (<n> <O> <n>)  (<n> <I> <n>)  (<n> << <P>)  (<n> >> <P>)  -(<n>)  ~(<n>)
        ((<a>) ?: (<n>))  (<b> ? <n> : <n>)  int(<A>)  real(<a>)  floor(<N>)  ceiling(<N>)  round(<N>)
        pow(<P>, <P>)  size(<s>)
        size(<l>)  sum(<L>)  avg(<L>)  min(<L>)  max(<L>)  quantize(<P>, <P>)  strcmp(<s>, <s>)
        stricmp(<s>, <s>)  versioncmp(<s>, <s>)  stringListSize(<s>)  stringListSum(<S>)""",
    "s": """strcat(<a>, <s>)  string(<a>)  toUpper(<s>)  toLower(<s>)  substr(<s>, <n>)  substr(<s>, <n>, <n>)
        join("-", <L>)  interval(<P> * 5000)  replace(<R>, <s>, <S>)  replaceAll(<R>, <s>, <S>, <F>)
        regexps(<R>, <s>, "(\\0)")  splitUserName(<s>)[0]  splitSlotName(<s>)[1]
        ifThenElse(<b>, <s>, <s>)""",
    "b": """<n> <C> <n>  (<s> <C> <s>)  (<a> <C> <a>)  <b> <J> <b>  (<a> <J> <b>)  !(<a>)  bool(<a>)
        isUndefined(<a>)  isError(<a>)  isString(<a>)  isInteger(<a>)  isReal(<a>)  isBoolean(<a>)
        member(<a>, <l>)  identicalMember(<a>, <l>)  allCompare("<", <L>, <n>)  isList(<a>)
        regexp(<R>, <s>, <F>)  regexpMember(<R>, <l>)  stringListMember(<s>, <s>)  stringListIMember(<s>, <s>)
        stringListsIntersect(<s>, <s>)  versionGE(<s>, <s>)  versionLT(<s>, <s>)""",
    "l": "split(<s>)  {<n>, <s>}",
    "a": "<n>  <s>  <b>",
}
CHOICES = {letter: re.split(r"\s{2,}", text) for letter, text in GRAMMAR.items()}
BATCH = 500


def generate(rng: random.Random, letter: str, depth: int) -> str:
    if letter.islower() and (luck := rng.random()) < 0.1 + 0.9 * (depth == 0) + 0.1 * (depth < 3):
        letter = "A" if luck < 0.04 else letter.upper()
    below = depth if letter == "a" else depth - 1
    return re.sub(r"<(\w)>", lambda hole: generate(rng, hole[1], below), rng.choice(CHOICES[letter]))


def values(command: list[str], path: str, expressions: list[str]) -> list[str]:
    # Brackets keep a minus from looking like an option.
    arguments = [*command, "-file", path, "-af:Vn", *(f"({text})" for text in expressions)]
    return subprocess.check_output(arguments, text=True).split("\n")[: len(expressions)]


def main(count: int, seed: int) -> int:
    rng, found = random.Random(seed), set[str]()
    while len(found) < count:
        found.add(generate(rng, "a", 3))
    expressions, differences = sorted(found, key=lambda text: (len(text), text)), 0
    with tempfile.NamedTemporaryFile("w") as history:
        print(AD, end="", file=history, flush=True)
        for start in range(0, count, BATCH):
            batch = expressions[start : start + BATCH]
            ours = values([sys.executable, "-m", "fastlog", "history"], history.name, batch)
            theirs = values(["condor_history"], history.name, batch)
            assert len(ours) == len(theirs) == len(batch)
            for text, here, there in zip(batch, ours, theirs):
                if here != there:
                    differences += 1
                    print(f"{text}\n    here {here}, in HTCondor {there}")
    print(f"{differences} of {count} differ")
    return int(differences > 0)


if __name__ == "__main__":
    sys.exit(main(count=100_000, seed=int(sys.argv[1]) if sys.argv[1:] else 0))
