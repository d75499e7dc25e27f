"""Snakemake's command line, with the short display unless another log is asked for.

python -m fairboot.pipeline.start [--full-log] [SNAKEMAKE'S OPTIONS]
"""

import gc
import sys

from fairboot.pipeline.terminal import print_legibly

FULL_LOG = "--full-log"


def _run(words: list[str]) -> bool:
    from snakemake import cli
    from snakemake.exceptions import print_exception

    try:
        parser, arguments = cli.parse_args([word for word in words if word != FULL_LOG])
        # Chosen after parsing, since an option would overrule a profile's own logger.
        if FULL_LOG not in words and not arguments.logger:
            arguments.logger = ["fairboot"]
        return bool(cli.args_to_api(arguments, parser))
    except Exception as error:
        print_exception(error)
        return False


def main(words: list[str]) -> int:
    gc.set_threshold(50_000)  # imports make many objects, and no garbage
    print_legibly()
    try:
        return 0 if _run(words) else 1
    except KeyboardInterrupt:  # Snakemake catches it only while jobs run
        return 130


if __name__ == "__main__":
    raise SystemExit(main(sys.argv[1:]))
