"""What each rule's command starts: hand the job to a warm process, or else do it here.

It runs for every job, with `python -S`, so it imports next to nothing until it must.
"""

import _signal
import _socket  # `socket` itself takes as long to import as Python does to start
import gc
import os
import sys

# Steps that draw share few libraries with the rest, so a second warm process loads them meanwhile.
SOCKET_VARIABLES = ("FAIRBOOT_WARM_SOCKET", "FAIRBOOT_DRAWING_SOCKET")
DISPLAY_VARIABLE = "FAIRBOOT_DISPLAY"  # set while the short display has the terminal


def socket_variable(rule: str) -> str:
    usual, drawing = SOCKET_VARIABLES
    return drawing if rule in ("draw_figure", "write_report") else usual


def _delegate(words: list[str]) -> int | None:
    connection = _socket.socket(_socket.AF_UNIX)
    request = os.fsencode("\0".join([os.getcwd(), *words]))
    streams = b"".join(number.to_bytes(4, sys.byteorder) for number in (1, 2))
    try:
        connection.connect(os.environ[socket_variable(words[0])])
        rights = [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, streams)]
        connection.sendmsg([len(request).to_bytes(8)], rights)
        connection.sendall(request)
        if not connection.recv(1):  # the job was never begun
            return None
    except (KeyError, OSError):
        return None
    if status := connection.recv(1):
        return status[0]
    if DISPLAY_VARIABLE not in os.environ:
        sys.stderr.write(f"fairboot: failed: {words[0]} was killed, perhaps for lack of memory.\n")
    return 1


def _import_this_package() -> None:
    """From beside this file: a conda environment lacks it, and may not see its neighbours."""
    from importlib import util

    init = os.path.join(os.path.dirname(os.path.dirname(__file__)), "__init__.py")
    spec = util.spec_from_file_location("fairboot", init)
    assert spec is not None and spec.loader is not None
    spec.loader.exec_module(sys.modules.setdefault("fairboot", util.module_from_spec(spec)))


def main(words: list[str]) -> int:
    if _signal.getsignal(_signal.SIGINT) != _signal.SIG_IGN:
        _signal.signal(_signal.SIGINT, _signal.SIG_DFL)  # Ctrl-C then ends it with no traceback
    if sys.flags.no_site:
        if DISPLAY_VARIABLE in os.environ:
            words = [*words, "--displayed"]
        # Numerical libraries fix their threads when loaded, and the warm process gave them one.
        if words[words.index("--threads") + 1] == "1" and (status := _delegate(words)) is not None:
            return status
        os.execv(sys.executable, [sys.executable, "-P", __file__, *words])
    gc.disable()  # until a job has its step: imports make many objects, and no garbage
    gc.set_threshold(50_000)
    _import_this_package()
    if words[0] == "--serve":
        from fairboot.pipeline.warm_server import serve

        serve(int(words[1]))
    from fairboot.pipeline.runner import run_job

    status = run_job(*words)
    sys.stdout.flush()
    os._exit(status)  # unloading the libraries would take longer than most jobs


if __name__ == "__main__":
    raise SystemExit(main(sys.argv[1:]))
