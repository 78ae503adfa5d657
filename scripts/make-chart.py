#!/usr/bin/env python3
"""Draws docs/speed.svg, the README's chart, from the tables in docs/benchmarks.md. It needs Matplotlib."""

import re
from pathlib import Path

import matplotlib.pyplot as plt

DOCS = Path(__file__).resolve().parent.parent / "docs"
PANELS = {"GPU": "GPU kernels, H100", "CPU": "CPU kernels, two cores", "Whole commands": "Whole commands, two cores"}
SHAPE_VARIANTS = ("-odd", "-narrow", "-short")


def table_under(heading: str, page: str) -> list[dict[str, str]]:
    """The first table there that has a column for sumac."""
    section = page.split(f"\n## {heading}\n")[1]
    lines = re.findall(r"^\|.*sumac.*\n(?:\|.*\n)+", section, re.MULTILINE)[0].splitlines()
    header, _, *rows = ([cell.strip(" `") for cell in line.split("|")[1:-1]] for line in lines)
    return [dict(zip(header, row, strict=True)) for row in rows]


def lead_of(row: dict[str, str]) -> tuple[float, str] | None:
    """The fastest peer's time over sumac's, and that peer."""
    if "peers" in row:
        return float(re.findall(r"[\d.]+", row["ahead of the best"])[0]), row["peers"].split()[0]
    if "fastest peer, ms" in row:
        peer, _, milliseconds = row["fastest peer, ms"].partition(" ")
        return (float(milliseconds) / float(row["sumac, ms"]), peer) if peer else None
    peers = [name for name in list(row)[list(row).index("share of floor") + 1 :] if "sumac" not in name]
    times = [(float(row[peer]) / float(row["sumac, ms"]), peer.split()[0]) for peer in peers if row[peer]]
    return min(times, default=None)


def main() -> None:
    page = (DOCS / "benchmarks.md").read_text()
    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "sumac", "font.size": 9})
    figure, panels = plt.subplots(1, len(PANELS), figsize=(12, 6), layout="constrained")
    for panel, (heading, title) in zip(panels, PANELS.items(), strict=True):
        leads = {next(iter(row.values())): lead_of(row) for row in table_under(heading, page)}
        shown = {name: lead for name, lead in leads.items() if lead and not name.endswith(SHAPE_VARIANTS)}
        bars = panel.barh(list(shown), [ratio - 1 for ratio, _ in shown.values()], left=1, color="#b5332e")
        panel.bar_label(bars, [f"{ratio:.1f}× {peer}" for ratio, peer in shown.values()], padding=3)
        panel.set(title=title, xscale="log", xlim=(0.8, 5000))
        panel.set_xticks([1, 10, 100], ["1×", "10×", "100×"])
        panel.invert_yaxis()
        panel.spines[["top", "right"]].set_visible(False)
    figure.supxlabel("How many times as fast as the fastest peer")
    figure.savefig(DOCS / "speed.svg", metadata={"Date": None, "Creator": None})


if __name__ == "__main__":
    main()
