"""Counts the queries whose first result is wrong, for our search, the site's and Agent Zero's scorer.

Usage: python -m tests.benchmarks.search_quality SKILLS [--set tuning|evals] [--show-errors]

SKILLS holds a checkout named OWNER+REPOSITORY for each repository in queries/skills.txt. Change the ranking
only against the tuning set: the held-out figure means nothing once a change has been fitted to it.
With `--set evals`, SKILLS is one repository, and the queries are the prompts of its skills' evals/evals.json.
The site's script runs in Node, which `python -m tests.clients.install` gets.
"""

import argparse
import json
import sys
from functools import partial
from pathlib import Path

from skillgen.search import SkillSearch
from skillgen_agents import Catalog
from tests.clients.site_search import site_search

DATA = Path(__file__).parent / "queries"


def rows(name):
    lines = (DATA / name).read_text(encoding="utf-8").splitlines()
    return [line for line in lines if not line.startswith("#")]


def read_catalogs(root):
    """Each folder alone, since several repositories use the same name for different skills."""
    catalogs, checkout = [], root
    for row in rows("skills.txt"):
        if row.startswith("\t"):
            catalogs.append(Catalog.from_paths(checkout / row.strip()))
        else:
            checkout = root / row.split()[0].replace("/", "+")
    return catalogs


def eval_prompts(skills):
    """Each is labelled by its author, who filed it under a skill."""
    for skill in skills:
        file = Path(skill.path, "evals/evals.json")
        for case in json.loads(file.read_bytes())["evals"] if file.exists() else ():
            yield case["prompt"], Path(skill.path).name


def baseline_score(skill, query, description_word):
    """The catalogue counts tags as triggers, so here they earn a trigger's higher score."""
    query, description = query.lower(), skill.description.lower()
    triggers = [trigger.lower() for trigger in skill.triggers]
    score = (
        10 * (query == skill.name)
        + 9 * (query in triggers)
        + 8 * any(query in trigger or trigger in query for trigger in triggers)
        + 6 * (query in skill.name)
        + 4 * (query in description)
    )
    # Words like "a" are inside most names, and counting them would only make the baseline worse.
    for word in [word for word in query.split() if len(word) > 2] or query.split():
        score += 4 * any(word in trigger for trigger in triggers) + 3 * (word in skill.name)
        score += description_word * (word in description)
    return score


def baseline(skills, query, description_word=0):
    scores = [baseline_score(skill, query, description_word) for skill in skills]
    return sorted(
        (at for at, score in enumerate(scores) if score), key=lambda at: (-scores[at], skills[at].name)
    )


def misses(search, skills, queries, top):
    def is_right(at, labels):
        return Path(skills[at].path).as_posix().endswith(tuple(f"/{label}" for label in labels.split("|")))

    return [query for query, labels in queries if not any(is_right(at, labels) for at in search(query)[:top])]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("skills", type=Path)
    parser.add_argument("--set", choices=["held_out", "tuning", "evals"], default="held_out")
    parser.add_argument("--show-errors", action="store_true")
    options = parser.parse_args()
    is_evals = options.set == "evals"
    catalogs = [Catalog.from_paths(options.skills)] if is_evals else read_catalogs(options.skills)
    skills = [skill for catalog in catalogs for skill in catalog]
    bodies = [catalog.load(skill.name).body for catalog in catalogs for skill in catalog]
    queries = list(
        eval_prompts(skills) if is_evals else (it.split("\t") for it in rows(f"{options.set}.tsv"))
    )
    typed = [query for query, _ in queries]
    on_the_site = dict(zip(typed, site_search(skills, typed, bodies), strict=True))
    searches = {
        "skillgen": partial(SkillSearch(skills, bodies).search, limit=10),
        "skillgen, without bodies": partial(SkillSearch(skills, [""] * len(skills)).search, limit=10),
        "the site": lambda query: on_the_site[query]["positions"],
        "baseline": partial(baseline, skills),
        "baseline, plus 2 for each word in the description": partial(baseline, skills, description_word=2),
    }
    print(f"{len(queries)} {options.set} queries, {len(skills)} skills")
    wrong = {name: misses(search, skills, queries, 1) for name, search in searches.items()}
    for name, search in searches.items():
        lost = misses(search, skills, queries, 5)
        print(f"{len(wrong[name]):4} wrong first, {len(lost):3} not in the top 5: {name}")
    if options.show_errors:
        print(*wrong["skillgen"], sep="\n")
    ours, sites, theirs = (len(wrong[name]) for name in ("skillgen", "the site", "baseline"))
    return 0 if 2 * ours <= theirs and sites <= 1.25 * ours else 1


if __name__ == "__main__":
    sys.exit(main())
