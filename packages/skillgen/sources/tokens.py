"""The shapes of well-known access tokens."""

import re
from collections.abc import Iterator

# Each pattern starts with a literal, which `re` finds many times faster than a choice or a boundary.
_TOKENS = [
    (kind, re.compile(pattern))
    for kind, pattern in [
        ("an AWS access key", rb"AKIA[A-Z0-9]{16}\b"),
        ("a GitHub token", rb"gh[pousr]_[A-Za-z0-9]{36,255}"),
        ("a GitHub token", rb"github_pat_\w{50,255}"),
        ("a GitLab token", rb"glpat-[\w-]{20,255}"),
        ("a Google API key", rb"AIza[\w-]{35}"),
        ("a Slack token", rb"xox[abprs]-[0-9]{8,20}-[\w-]{16,255}"),
        ("a Slack webhook", rb"hooks\.slack\.com/services/T\w{6,20}/B\w{6,20}/\w{20,40}"),
        ("a model provider's API key", rb"sk-(?:(?:ant|proj|svcacct|or)-[\w-]{32,255}|[A-Za-z0-9]{32,255})"),
        ("a Google client secret", rb"GOCSPX-[\w-]{28}"),
        ("a Stripe key", rb"sk_live_[A-Za-z0-9]{20,255}"),
        ("an npm token", rb"npm_[A-Za-z0-9]{36}\b"),
        ("a PyPI token", rb"pypi-AgE[\w-]{50,255}"),
        ("a Hugging Face token", rb"hf_[A-Za-z0-9]{34}\b"),
        ("a private key", rb"PRIVATE KEY(?: BLOCK)?-----(?:\s|\\[rn]){1,99}[A-Za-z0-9+/]{60}"),
    ]
]
MADE_UP = re.compile(rb"(?i)example|your|dummy|placeholder|redacted|xxxxx|000000|123456|abcdef")


def tokens_in(data: bytes) -> Iterator[tuple[str, re.Match[bytes]]]:
    """Each with its kind in words, such as "a GitHub token". A placeholder is none."""
    for kind, pattern in _TOKENS:
        for match in pattern.finditer(data):
            start = match.start()
            if not (data[max(start - 1, 0) : start].isalnum() or MADE_UP.search(match[0])):
                yield kind, match
