import logging
from pathlib import Path
from statistics import mean
from typing import Any

from django.core.management import BaseCommand, CommandError, CommandParser

from intake.assistant import shared_embedder, trainer
from intake.assistant.engine.accuracy import measure
from intake.imports import limits, names, tables
from intake.imports.columns import Columns
from intake.imports.options import BadFile, Options
from intake.imports.tally import Tally
from portal.management import arguments

log = logging.getLogger(__name__)

# Nobody is waiting on a page here, so a slow download of the embedder gets its time.
EMBEDDER_WAIT = 120
SEEDS = 3


def size(text: str) -> int | None:
    if text != "all" and int(text) < 0:
        raise ValueError(text)
    return None if text == "all" else int(text)


class Command(BaseCommand):
    help = "Trains the assistant, or measures its accuracy."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        train = actions.add_parser("train", help="train now; the scheduler does this by itself")
        whose = train.add_mutually_exclusive_group(required=True)
        whose.add_argument("--org", metavar="SLUG")
        whose.add_argument("--due", action="store_true", help="every organization that has something new to learn")

        add = actions.add_parser(
            "measure", help="train on one file and test on another; nothing is stored"
        ).add_argument
        add("train_file", type=Path, help="CSV or XLSX, with columns for the text and the category")
        add("test_file", type=Path)
        add(
            "--examples",
            nargs="+",
            type=size,
            default=[None, 20, 5, 0],
            metavar="N",
            help="how many examples a category to train on (default: all 20 5 0)",
        )
        add("--text", metavar="COLUMN", help="where its name is not a usual one")
        add("--category", metavar="COLUMN")
        add("--no-embedder", action="store_true")
        add("--no-starters", action="store_true")

    def handle(self, *args: Any, action: str, **options: Any) -> None:
        if action == "train":
            self.train(**options)
        else:
            self.measure(**options)

    def train(self, *, org: str | None, **_: Any) -> None:
        failed = []
        for organization in [arguments.organization(org)] if org else trainer.due():
            try:
                assistant = trainer.retrain(organization, wait=EMBEDDER_WAIT)
            except Exception:  # one organization's trouble must not stop the others from learning
                log.exception("Training failed for %s.", organization.slug)
                failed.append(organization.slug)
                continue
            self.stdout.write(
                f"{organization.slug}: learned from {assistant.learned_from:,} reports in "
                f"{assistant.took.total_seconds():.1f} s, with{'' if assistant.with_embedder else 'out'} the embedder."
            )
        if failed:
            raise CommandError(f"Training failed for {', '.join(failed)}.")

    def measure(self, *, examples: list[int | None], no_embedder: bool, no_starters: bool, **options: Any) -> None:
        columns = {field: [options[field]] for field in ("text", "category") if options[field]}
        spellings: dict[str, str] = {}  # as in an import, letter case does not make another category
        train_rows, test_rows = (
            [(text, spellings.setdefault(name.casefold(), name)) for text, name in self.read(options[file], columns)]
            for file in ("train_file", "test_file")
        )
        embedder = None if no_embedder else shared_embedder.embedder(wait=EMBEDDER_WAIT)
        write = self.stdout.write
        write(f"With{'' if embedder else 'out'} the embedder, with{'out' * no_starters} starter examples.")
        write("examples a category  top-1  top-3")
        for most in examples:
            runs = [
                measure(train_rows, test_rows, most, seed, embedder=embedder, starters=not no_starters)
                for seed in range(SEEDS if most else 1)
            ]
            top1, top3 = mean(run.top1 for run in runs), mean(run.top3 for run in runs)
            note = f"  mean of {SEEDS} samples" if most else ""
            write(f"{'all' if most is None else most:<19}{top1:>7.1%}{top3:>7.1%}{note}")
        write(f"Training rows: {len(train_rows):,}. Categories: {runs[0].categories:,}. Test rows: {len(test_rows):,}.")
        if runs[0].unknown:
            write(f"Test rows of a category that the training file lacks, counted as wrong: {runs[0].unknown:,}.")

    def read(self, path: Path, given: dict[str, list[str]]) -> list[tuple[str, str]]:
        """Reads it as `import history` would."""
        tally = Tally()
        try:
            with path.open("rb") as file:
                table = tables.read(
                    file.read(limits.MOST_BYTES + 1),
                    options=Options(given),
                    knows=lambda name: names.is_one_of(name, (*names.TEXT, *names.CATEGORY)),
                    tally=tally,
                    progress=lambda *_: None,
                )
            columns = Columns(table, given)
            for field, usual in (("text", names.TEXT), ("category", names.CATEGORY)):
                columns.recognize(field, usual)
                columns.require(field)
        except OSError as error:
            raise CommandError(f"Cannot open {path}: {error.strerror}.") from None
        except BadFile as error:
            hint = " Use --text and --category." if error.flag.startswith("--map") else ""
            raise CommandError(f"{path}: {error}{hint}") from None
        rows = [row for row in zip(columns.values("text"), columns.values("category"), strict=True) if all(row)]
        if not rows:
            raise CommandError(f"{path}: No row has both a text and a category.")
        if left_out := len(table.rows) + len(tally.entries) - len(rows):
            self.stdout.write(f"{path.name}: rows left out, for want of a text or a category: {left_out:,}.")
        return rows
