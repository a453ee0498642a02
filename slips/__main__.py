"""Print the slip tables as Markdown: `python -m slips [--seeds N] [--first-seed N] [TEXT]`."""

import argparse

from slips.catalogue import CATALOGUE
from slips.clean import clean_evaluations
from slips.later import LATER
from slips.measuring import OUTCOMES, SAFE, UNSAFE, losses, slip_outcomes, totals
from slips.saving import SAVING
from slips.sound import SOUND

TUNED_ON = {"In rows, labels, classes and scales": CATALOGUE, "Outputs saved differently": SAVING}
ADDED_LATER = {"Eight later kinds, some of which have a check (`--later`)": LATER}
SUMMARY = {
    "Right, stopped or no verdict": SAFE,
    "A real difference hidden": ["gain hidden"],
    "Wrong verdict": ["wrong verdict"],
    "Gate wrongly passed": ["gate passed"],
}


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def heading(first, *columns):
    print()
    row(first, *columns)
    row("---", *["--:"] * len(columns))


def print_slips(tallies, *, misses):
    heading("Slip", *(what.capitalize() for what in OUTCOMES))
    for name, tally in tallies.items():
        row(name, *(totals([tally])[what] for what in OUTCOMES))
    print()
    for name, tally in tallies.items() if misses else ():
        for (evaluation, what), number in tally.items():
            if what in UNSAFE:
                print(f"{what} ×{number}: {name}: {evaluation}")


def print_summary(tallies, families):
    """Print the table of docs/checks.md."""
    used = {evaluation for tally in tallies.values() for evaluation, _ in tally}
    print(f"\n{len(tallies)} kinds of slip, on {len(used)} sound evaluations.")
    heading("Slips", "Runs", *SUMMARY)
    for name, family in families.items():
        total = totals(tallies[slip.name] for slip in family if slip.name in tallies)
        if runs := total.total():
            shares = (sum(total[what] for what in each) / runs for each in SUMMARY.values())
            row(name, f"{runs:,}", *(f"{share:.1%}" for share in shares))


def main():
    parser = argparse.ArgumentParser(prog="python -m slips")
    parser.add_argument("text", nargs="?", default="", help="only slips whose name holds this")
    parser.add_argument("--seeds", type=int, default=3, help="for each slip and evaluation")
    parser.add_argument("--clean-seeds", type=int, default=20, help="for each sound evaluation")
    parser.add_argument("--first-seed", type=int, default=4000)
    parser.add_argument("--misses", action="store_true", help="list what got past")
    parser.add_argument("--later", action="store_true", help="the kinds added after tuning")
    asked = parser.parse_args()

    families = ADDED_LATER if asked.later else TUNED_ON
    catalogue = [slip for family in families.values() for slip in family]
    evaluations = clean_evaluations()
    seeds = range(asked.first_seed, asked.first_seed + asked.seeds)
    if seeds and (chosen := [slip for slip in catalogue if asked.text in slip.name]):
        tallies = slip_outcomes(evaluations, chosen, seeds)
        print_slips(tallies, misses=asked.misses)
        print_summary(tallies, families)

    if seeds := range(asked.first_seed, asked.first_seed + asked.clean_seeds):
        heading("Sound evaluation", f"Verdicts or gates lost in {len(seeds)}")
        total, sound = 0, evaluations | SOUND
        for name, make in sound.items():
            total += len(lost := losses(name, make, seeds))
            row(name, f"{len(lost)}, at seeds {lost}" if lost and asked.misses else len(lost))
        row("**All**", f"{total} of {len(seeds) * len(sound):,}")


if __name__ == "__main__":
    main()
