"""One shell line in a process group of its own, which ends when the shell does, or when we do."""

import asyncio
import os
import signal
import subprocess
import threading
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

# This joins the group and reads a pipe that only we hold, so it wakes even if we are killed outright.
_WATCHER = 'read _; [ -z "$1" ] || rm -rf -- "$1"; kill -s KILL 0'
_CHUNK_BYTES = 1 << 16
_TAIL_BYTES = 4096


class ProcessGroup:
    """Starts at once. Make it on the event loop's thread. `scratch` is removed if we are killed."""

    def __init__(
        self,
        line: str,
        folder: Path | None,
        environment: Mapping[str, str],
        max_output_bytes: int,
        scratch: Path | None,
    ) -> None:
        self.stdout = bytearray()
        self.stderr_tail = b""
        self.has_flooded = False
        self.ended = asyncio.Event()  # the shell has exited, and the rest of its group is killed
        self._loop = asyncio.get_running_loop()
        self._bytes_left = max_output_bytes
        self._unsent = memoryview(b"")
        pipe = subprocess.PIPE
        self._shell = subprocess.Popen(
            ["/bin/sh", "-c", line],
            bufsize=0,
            stdin=pipe,
            stdout=pipe,
            stderr=pipe,
            cwd=folder,
            env=environment,
            process_group=0,
        )
        try:
            self._watcher = subprocess.Popen(
                ["/bin/sh", "-c", _WATCHER, "voicegw-watcher", scratch or ""],
                stdin=pipe,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                env={"PATH": os.defpath},
                process_group=self._shell.pid,
            )
        except OSError:
            with self._shell:
                self.kill()
            raise
        assert self._shell.stdin and self._shell.stdout and self._shell.stderr
        self._stdin = self._shell.stdin
        self._outputs = (self._shell.stdout, self._shell.stderr)
        os.set_blocking(self._stdin.fileno(), False)
        for output in self._outputs:
            os.set_blocking(output.fileno(), False)
            self._loop.add_reader(output, self._read, output.fileno())
        # asyncio's own wait would last until every child that inherited a pipe had exited too.
        threading.Thread(target=self._reap, name="process-group", daemon=True).start()

    @property
    def exit_status(self) -> int | None:
        """Negative for a signal; None while the shell runs."""
        return self._shell.returncode

    def send(self, data: bytes) -> None:
        """Writes all of standard input, and closes it."""
        if not self._stdin.closed:
            self._unsent = memoryview(data)
            self._loop.add_writer(self._stdin, self._write)
            self._write()

    def kill(self) -> None:
        if self._shell.returncode is None:
            self._kill_group()

    def _kill_group(self) -> None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._shell.pid, signal.SIGKILL)

    def _write(self) -> None:
        try:
            self._unsent = self._unsent[os.write(self._stdin.fileno(), self._unsent) :]
        except BlockingIOError:
            return
        except BrokenPipeError:  # it stopped reading; its exit status says whether that is a failure
            self._unsent = memoryview(b"")
        if not self._unsent:
            self._close_stdin()

    def _close_stdin(self) -> None:
        if not self._stdin.closed:
            self._loop.remove_writer(self._stdin)
            self._stdin.close()

    def _read(self, descriptor: int) -> bool:
        """Returns whether more may be waiting."""
        try:
            chunk = os.read(descriptor, _CHUNK_BYTES)
        except BlockingIOError:
            return False
        if descriptor == self._outputs[0].fileno():
            self.stdout += chunk
        else:
            self.stderr_tail = (self.stderr_tail + chunk)[-_TAIL_BYTES:]
        self._bytes_left -= len(chunk)
        if self._bytes_left < 0:
            self.has_flooded = True
            self.kill()
        if not chunk or self.has_flooded:
            self._loop.remove_reader(descriptor)
            return False
        return True

    def _reap(self) -> None:
        self._shell.wait()
        with self._watcher:  # until it is reaped it holds the group's id, so no other process can have taken it
            self._kill_group()
        with suppress(RuntimeError):  # the loop has closed
            self._loop.call_soon_threadsafe(self._end)

    def _end(self) -> None:
        self._close_stdin()
        for output in self._outputs:
            while self._read(output.fileno()):
                pass
        for output in self._outputs:
            self._loop.remove_reader(output)
            output.close()
        self.ended.set()
