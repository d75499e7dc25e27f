"""Fetch a dataset from its URL."""

import hashlib
import time
from pathlib import Path

import requests

from fairboot.errors import InputError
from fairboot.limits import MAX_FILE_BYTES

TRY_LATER = {408, 425, 429, 500, 502, 503, 504}


def _fetch(url: str, target: Path, timeout: float) -> str:
    digest = hashlib.sha256()
    with requests.get(url, stream=True, timeout=timeout) as response, target.open("wb") as file:
        response.raise_for_status()
        announced = response.headers.get("Content-Length", "")
        for chunk in response.iter_content(2**20):
            if max(file.tell(), int(announced) if announced.isdigit() else 0) > MAX_FILE_BYTES:
                raise InputError(
                    f"{url} holds more than {MAX_FILE_BYTES // 2**30} GiB. Use a smaller extract."
                )
            digest.update(chunk)
            file.write(chunk)
    return digest.hexdigest()


def download(
    url: str, sha256: str, target: Path, *, attempts: int = 4, timeout: float = 30, pause: float = 1
) -> None:
    """Write to `target`, trying again after time-outs, broken transfers and busy servers."""
    for attempt in range(1, attempts + 1):
        try:
            found = _fetch(url, target, timeout)
            break
        except requests.RequestException as error:
            status = error.response.status_code if error.response is not None else None
            if attempt == attempts or (status is not None and status not in TRY_LATER):
                cause = f"HTTP {status}" if status else type(error).__name__
                raise InputError(
                    f"Cannot download {url} ({cause}, {attempt} attempt(s)). "
                    "Check the address, or download the file yourself and give it as `path`."
                ) from None
            time.sleep(pause * 2 ** (attempt - 1))
    if found != sha256.lower():
        raise InputError(
            f"{url} has the SHA-256 {found}, not {sha256}. If the new file is the right one, update"
            " `sha256`."
        )
