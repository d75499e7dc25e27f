"""Fetch a dataset from its URL."""

import time
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import pooch
import requests
from urllib3.exceptions import InvalidHeader
from urllib3.util import Retry

from fairboot.errors import InputError
from fairboot.limits import MAX_FILE_BYTES

TRY_LATER = {408, 425, 429, 500, 502, 503, 504}
LONGEST_WAIT = 120  # seconds, of those that a server may ask for
_REMEDY = "download the file yourself and give it as `path`."


class _SizeLimit:
    """In the shape of a progress bar, which is how pooch tells of the bytes that it gets."""

    def __init__(self, url: str) -> None:
        self.url, self.total, self.received = url, 0, 0

    def update(self, size: int) -> None:
        self.received += size
        if max(self.total, self.received) > MAX_FILE_BYTES:
            raise InputError(
                f"{self.url} holds more than {MAX_FILE_BYTES // 2**30} GiB. Use a smaller extract."
            )

    def reset(self) -> None:
        self.received = 0

    close = reset


def _asked_wait(url: str, response: requests.Response | None) -> float:
    """The seconds in a server's `Retry-After`."""
    if response is None:
        return 0
    try:
        seconds = Retry().get_retry_after(response.raw) or 0
    except InvalidHeader:
        return 0
    if seconds > LONGEST_WAIT:
        raise InputError(
            f"Cannot download {url} (HTTP {response.status_code}): the server asks for a wait of"
            f" at least {int(seconds):,} s, and the limit is {LONGEST_WAIT} s. Run again later, or"
            f" {_REMEDY}"
        )
    return seconds


def _fetch(
    url: str, target: Path, keep_encoding: bool, attempts: int, timeout: float, pause: float
) -> bool:
    """Write to `target`, and say whether the server named a `Content-Encoding`."""
    is_encoded = False

    def on_response(response: requests.Response, **_: Any) -> None:
        nonlocal is_encoded
        is_encoded = "Content-Encoding" in response.headers
        if keep_encoding:
            response.raw.headers.discard("Content-Encoding")

    downloader = pooch.HTTPDownloader(
        _SizeLimit(url),
        2**20,
        timeout=timeout,
        headers={"Accept-Encoding": "identity"},
        hooks={"response": on_response},
    )
    # pooch's own retries would repeat a 404, and urllib3's would miss a transfer that breaks off.
    for attempt in range(1, attempts + 1):
        try:
            downloader(url, target, None)
            break
        except requests.RequestException as error:
            status = error.response.status_code if error.response is not None else None
            if attempt == attempts or (status is not None and status not in TRY_LATER):
                cause = f"HTTP {status}" if status else type(error).__name__
                raise InputError(
                    f"Cannot download {url} ({cause}, {attempt} attempt(s)). "
                    f"Check the address, or {_REMEDY}"
                ) from None
            time.sleep(max(pause * 2 ** (attempt - 1), _asked_wait(url, error.response)))
    return is_encoded


def download(
    url: str, sha256: str, target: Path, *, attempts: int = 4, timeout: float = 30, pause: float = 1
) -> None:
    """Write to `target`, trying again after time-outs, broken transfers and busy servers."""
    # Some servers call a .gz file's own compression an encoding. The address hints at that, but
    # only the checksum can tell.
    seems_gzip = urlsplit(url).path.endswith((".gz", ".tgz"))
    checksums = []
    for keep_encoding in (seems_gzip, not seems_gzip):
        is_encoded = _fetch(url, target, keep_encoding, attempts, timeout, pause)
        checksums.append(pooch.file_hash(target))
        if checksums[-1] == sha256.lower():
            return
        if not is_encoded:
            break
    raise InputError(
        f"{url} has the SHA-256 {checksums[0]}, not {sha256}. If the new file is the right one,"
        " update `sha256`."
    )
