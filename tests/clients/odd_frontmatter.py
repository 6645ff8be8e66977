"""Frontmatter on which YAML parsers may disagree. `FIELD` stands for the entry that it tries to hide."""

import random

_BREAKS = ["\u2028", "\u2029", "\x85", "\r", "\x0b", "\x0c", "\x1c", "\ufeff", "\xa0", "\t", "\x00"]
_AROUND_A_BREAK = [
    "# noteBREAKFIELD",
    "x: aBREAKFIELD",
    "x: |BREAK  a\n  bBREAKFIELD",
    "x: |\n  aBREAKFIELD",
    "x: >\n  aBREAK\nFIELD",
    "BREAKFIELD",
    "x:\nBREAKFIELD",
    "x:BREAK  y: a\nFIELD",
    '# noteBREAKx: "\nFIELD\n# "',
    "# noteBREAKx: '\nFIELD\n# '",
    'x: aBREAKy: "\nFIELD\nz: b"',
    "# noteBREAKx: [\nFIELD\n# BREAK]",
]
_WHOLE = [
    '"<<": {FIELD}',
    "'<<':\n  FIELD",
    '"\\x3c<": {FIELD}',
    "!!str <<: {FIELD}",
    "!!merge x: {FIELD}",
    "? <<\n: {FIELD}",
    "? |-\n  <<\n: {FIELD}",
    "<<: [{FIELD}, 3]",
    "<<: [[{FIELD}]]",
    '<<: {"<<": {FIELD}}',
    "x: &k <<\n*k : {FIELD}",
    'x: &k "<<"\n*k : {FIELD}',
    'x: &a {FIELD}\n"<<": *a',
    "x: &a {y: z}\nw: &a {FIELD}\n<<: *a",
    "x: &a {FIELD}\nw: &a {y: z}\n<<: *a",
    "x: &a {FIELD}\nw: &a:b c\n<<: *a",
    "__proto__: {FIELD}",
    "<<: {__proto__: {FIELD}}",
    "constructor: {prototype: {FIELD}}",
    "metadata:\n  FIELD",
    'x: "a\nFIELD\nb"',
    "x: 'a\nFIELD\ny: b'",
    'x: "a: b\nFIELD\ny: c: d"',
    'x: "a\\\nFIELD\ny: b"',
    'x: "a: b\\"\nFIELD\ny: c"',
    "x: [a,\nFIELD\n]",
    "x: {a: b,\nFIELD\n, y: c}",
    "x: {a: b,\nFIELD,\ny: c}",
    "x: |\n\tFIELD",
    "x: |2\n FIELD",
    "x: |\nFIELD",
    "x: |\n    a\n  # b\nFIELD",
    "x: >-\n     \n  a\n\nFIELD",
    "x: a\n FIELD",
    "x: a\n\tFIELD",
    "x:\n- a\n FIELD",
    "x: !!str\nFIELD",
    "x: &a\nFIELD",
    "? x\nFIELD",
    'x: "a"#"\nFIELD\n#"',
    "...\nFIELD",
    "x: a\n... \nFIELD",
    "x: a --- b\nFIELD",
    "x: 'a\n  FIELD\n  ---'",
    "%YAML 1.2\nFIELD",
]
_NOISE = [*_BREAKS, *"\"'#:{}[],|>&*!?-\\ \n%@`", "\n  ", ": ", " #", "- ", "\ny: ", "<<", "...", "!!str "]


def written_out():
    return [*_WHOLE, *(text.replace("BREAK", mark) for text in _AROUND_A_BREAK for mark in _BREAKS)]


def mutated(count, seed):
    """Those written out, two at a time, with a few marks put in or taken out."""
    choose, texts = random.Random(seed), [*_WHOLE, *(it.replace("BREAK", "\n") for it in _AROUND_A_BREAK)]
    for _ in range(count):
        text = choose.choice(texts).replace("FIELD", "\0")
        other = choose.choice(texts).replace("FIELD", "v: w").replace("x:", "u:")
        pieces = list(choose.choice([text, text, f"{text}\n{other}", f"{other}\n{text}"]))
        pieces = ["FIELD" if piece == "\0" else piece for piece in pieces]
        for _ in range(choose.randint(1, 3)):
            place = choose.randrange(len(pieces) + 1)
            pieces[place : place + (choose.random() < 0.3)] = [choose.choice(_NOISE)]
        yield "".join(pieces)
