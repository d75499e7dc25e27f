"""The `fairboot` command. Exit status: 0 done, 1 a gate failed, 2 bad input."""

import argparse
import gc
import os
import signal
import sys
import traceback
from importlib import import_module

from fairboot import __version__
from fairboot.errors import InputError
from fairboot.pipeline.terminal import inert_lines, print_legibly

# Each is a module here with `configure(parser)` and `main(arguments) -> int`.
COMMANDS = {
    "audit": "say which gaps in a file of decisions are real",
    "scan": "search combinations of columns for subgroups that fare worse",
    "monitor": "follow a gap from period to period, with an alarm",
    "certify": "choose a cut-off or a model whose true gaps are within the limits",
    "plan": "say how many rows an audit needs",
    "init": "write a starter config.yaml and the data it needs",
    "run": "run a study; further options go to Snakemake",
}


def main(argv: list[str] | None = None) -> int:
    print_legibly()
    words = sys.argv[1:] if argv is None else argv
    parser = argparse.ArgumentParser(
        "fairboot", description="How far can a fairness number be trusted?"
    )
    parser.add_argument("--version", action="version", version=f"fairboot {__version__}")
    commands = parser.add_subparsers(dest="command", required=True)
    for name, summary in COMMANDS.items():
        subparser = commands.add_parser(name, help=summary, description=summary)
        if words[:1] == [name]:  # imports are slow, so load only the command that was asked for
            command = import_module(f"fairboot.cli.{name}")
            command.configure(subparser)
    arguments = parser.parse_args(words, argparse.Namespace(words=words))
    try:
        status = int(command.main(arguments))
        sys.stdout.flush()  # here, and not at exit, so that a failure can be reported
        return status
    except InputError as error:
        print(inert_lines(f"fairboot: {error}"), file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    except MemoryError:
        print("fairboot: out of memory. Use fewer groups, clusters or resamples.", file=sys.stderr)
        return 2
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # or Python would try again at exit
        if isinstance(error, BrokenPipeError):  # the reader, such as `head`, has seen enough
            return 141
        place = error.filename or "the output"
        print(
            f"fairboot: Cannot write {place}: {error.strerror}. Choose another place.",
            file=sys.stderr,
        )
        return 2
    except Exception:  # Python's own status, 1, would read as a failed gate
        traceback.print_exc()
        return 70


def _exit_tidily(number: int, _: object) -> None:
    """Leave by an exception, so that unpacked rows and half-written files are removed."""
    signal.signal(number, signal.SIG_IGN)  # `timeout` and a closing terminal both send it twice
    raise SystemExit(128 + number)


def console() -> int:
    """`main`, as a process of its own.

    Most of its objects come from imports and live to the end, so collecting them is wasted time.
    """
    gc.set_threshold(1_000_000)
    # Arrow's own allocator reserves a gigabyte at once, which `ulimit -v` counts.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    # OpenBLAS's idle threads would otherwise spin, on cores that ours have work for.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")
    for number in signal.Signals:  # Windows has no SIGHUP, and `nohup` has it ignored
        if number.name in ("SIGTERM", "SIGHUP") and signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, _exit_tidily)
    status = main()
    gc.freeze()
    return status
