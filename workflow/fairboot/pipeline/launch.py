"""What each rule's shell command runs: hand the job to the warm process, or else do it here.

python -m fairboot.pipeline.launch PLAN NODE THREADS LOG
"""

import os
import socket
import sys

SOCKET_VARIABLE = "FAIRBOOT_WARM_SOCKET"


def _delegate(arguments: list[str]) -> int | None:
    with socket.socket(socket.AF_UNIX) as connection:
        try:
            connection.connect(os.environ[SOCKET_VARIABLE])
            socket.send_fds(connection, ["\0".join(arguments).encode()], [1, 2])
            if not connection.recv(1):  # the job was never begun
                return None
        except (KeyError, OSError):
            return None
        if status := connection.recv(1):
            return status[0]
    print(
        f"fairboot: failed: {arguments[1]} was killed, perhaps for lack of memory.", file=sys.stderr
    )
    return 1


def main(arguments: list[str]) -> int:
    # Numerical libraries fix their threads when loaded, and the warm process loaded them with one.
    status = _delegate(arguments) if arguments[2] == "1" else None
    if status is None:
        from fairboot.pipeline.job import run_job

        return run_job(*arguments)
    return status


if __name__ == "__main__":
    raise SystemExit(main(sys.argv[1:]))
