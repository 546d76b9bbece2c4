"""Plants one bug at a time in the master, and requires a simulator to catch each."""

import json
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[2]
SIM, FAILOVER = "tests/sim/sim", "tests/sim/failover/failover"
SEEDS = 20000


class Bug(NamedTuple):
    name: str
    file: str  # by default, of the scheduler
    right: str
    wrong: str
    program: str = SIM


BUGS = [
    Bug(
        "a loss is carried back only one stage",
        "demand.c",
        "reader->is_needed && reader->queued > 0",
        "!mr_stage_is_verified(reader) && reader->queued > 0",
    ),
    Bug(
        "runs are released while a reader still wants them",
        "demand.c",
        "!stage->has_busy_reader &&",
        "",
    ),
    Bug(
        "runs are released that a later plan will read",
        "demand.c",
        "stage->spec.is_kept ||",
        "",
    ),
    Bug(
        "runs are released before the journal has their tally",
        "demand.c",
        "stage->tally_write > step->job->durable_writes ||",
        "",
    ),
    Bug(
        "only direct readers of changed runs start again",
        "stages.c",
        "if (is_changed[edge->stage])",
        "if (is_changed[edge->stage] && mr_stage_producer(stage, edge)->spec.is_nondeterministic)",
    ),
    Bug(
        "an offer is taken although its input may have changed",
        "tasks.c",
        "if (mr_stage_producer(stage, edge)->is_volatile)",
        "if (mr_stage_producer(stage, edge)->spec.is_nondeterministic)",
    ),
    Bug(
        "an offer is taken from a plan that was refuted",
        "tasks.c",
        "name->generation != step->generation ||",
        "",
    ),
    Bug(
        "a restart forgets where a released stage's records begin",
        "steps.c",
        "task->begin = tally->begins.items[task->index];",
        "task->begin = 0;",
    ),
    Bug(
        "a job goes on with another build",
        "builds.c",
        "if (job->build != NULL && (mr_job_can_be_stopped(job) ||",
        "if (job->build != NULL && (false ||",
    ),
    Bug(
        "weights count for nothing",
        "shares.c",
        "return listed->weight;",
        "return 1;",
    ),
    Bug(
        "newcomers are ahead of all others for ever",
        "fair_queue.c",
        "account->queue->clock = MR_MAX(account->queue->clock, account->tag);",
        "",
    ),
    Bug(
        "a higher priority never gives way",
        "priorities.c",
        "if (level->debt_ms < PATIENCE_MS)",
        "if (true)",
    ),
    Bug(
        "a long task is pre-empted again and again",
        "preemption.c",
        "is_set_back ||",
        "",
    ),
    Bug(
        "a master without the lease gives orders",
        "master/fence.c",
        "session->withheld.count == 0 && mr_master_leads(session->master)",
        "session->withheld.count == 0",
        FAILOVER,
    ),
    Bug(
        "a master without the lease serves requests",
        "master/fence.c",
        "mr_master_leads(session->master) || needs_no_lease",
        "session->master->scheduler != NULL || needs_no_lease",
        FAILOVER,
    ),
    Bug(
        "the lease does not allow for a slow clock",
        "master/journal/lease.c",
        "lease->duration - lease->duration / 10",
        "lease->duration",
        FAILOVER,
    ),
    Bug(
        "a standby seizes the lease as soon as the database is back",
        "master/journal/lease.c",
        " && now >= lease->defers_until",
        "",
        FAILOVER,
    ),
    Bug(
        "a worker follows an earlier epoch",
        "proto/leadership.c",
        " && !mr_leadership_is_outdated(leadership, highest)",
        "",
        FAILOVER,
    ),
]


def replace_output(command: list[str], output: Path) -> list[str]:
    place = command.index("-o") + 1
    return [*command[:place], str(output), *command[place + 1 :]]


def build_with(bug: Bug, build: Path, folder: Path) -> Path:
    """The changed file is linked ahead of the master's library, and so stands in for its own."""
    source = ROOT / (bug.file if "/" in bug.file else f"master/scheduler/{bug.file}")
    text = source.read_text()
    if text.count(bug.right) != 1:
        sys.exit(f"{source} no longer has one `{bug.right}`")
    changed, compiled, program = folder / source.name, folder / "planted.o", folder / "sim"
    changed.write_text(text.replace(bug.right, bug.wrong))
    entries = json.loads((build / "compile_commands.json").read_text())
    (entry,) = (each for each in entries if (build / each["file"]).resolve() == source)
    compile_words = replace_output(shlex.split(entry["command"]), compiled)
    compile_words[compile_words.index(entry["file"])] = str(changed)
    compile_words[compile_words.index("-MF") + 1] = str(folder / "planted.d")
    subprocess.run([*compile_words, "-w"], cwd=build, check=True)
    ask = ["ninja", "-t", "commands", "-s", bug.program]
    listed = subprocess.check_output(ask, cwd=build, text=True)
    link_words = replace_output(shlex.split(listed), program)
    link_words.insert(link_words.index("-o"), str(compiled))
    subprocess.run(link_words, cwd=build, check=True)
    return program


def main(build: Path) -> int:
    missed = 0
    for bug in BUGS:
        with tempfile.TemporaryDirectory() as folder:
            program = build_with(bug, build, Path(folder))
            run = subprocess.run([program, str(SEEDS)], capture_output=True, text=True, check=False)
        verdict = (run.stdout + run.stderr).splitlines()[0]
        is_caught = verdict.startswith("seed ")
        missed += not is_caught
        print(f"{'caught' if is_caught else 'MISSED'}: {bug.name}\n    {verdict}", flush=True)
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]).resolve()))
