"""Draws the peer benchmark: a panel for each job and size, a bar for each tool that the goal names."""

_WIDTH, _HEIGHT, _BAR = 300, 110, 150


def plot(results, goals):
    shapes = []
    for row, (job, rivals) in enumerate(goals.items()):
        for column, (size, found) in enumerate(results.items()):
            left, top = 14 + column * _WIDTH, 24 + row * _HEIGHT
            shapes.append(f'<text x="{left}" y="{top}" font-weight="bold">{job}, {size:,} skills</text>')
            runs = {name: found[job, name] for name in ("skillgen", *rivals) if found.get((job, name))}
            longest = max(run.seconds for run in runs.values())
            for index, (name, run) in enumerate(runs.items()):
                y, length = top + 12 + index * 22, max(round(_BAR * run.seconds / longest), 1)
                colour = "#1a6fd4" if name == "skillgen" else "#a9b1bb"
                shapes += [
                    f'<text x="{left}" y="{y + 13}">{name}</text>',
                    f'<rect x="{left + 66}" y="{y}" width="{length}" height="16" fill="{colour}"/>',
                    f'<text x="{left + 72 + length}" y="{y + 13}">{run.seconds:.2f} s</text>',
                ]
    size = f'width="{_WIDTH * len(results)}" height="{_HEIGHT * len(goals) - 16}"'
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="13">'
    return "\n".join([opening, f'<rect {size} fill="white"/>', *shapes, "</svg>\n"])
