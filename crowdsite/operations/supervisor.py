"""Runs the site's processes side by side. They are forks, so the code is loaded once and shared."""

import logging
import mmap
import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import NoReturn

logger = logging.getLogger(__name__)

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
GRACE_SECONDS = 3
LONGEST_PAUSE_SECONDS, STEADY_SECONDS = 5, 10

# Leads a child's process group, and ends the whole group when its input closes. Only the supervisor holds
# the other end, so nothing outlives it even if it is killed.
WATCHDOG = ["/bin/sh", "-c", "read _; kill -s KILL 0"]

Ready = Callable[[], None]


class Child:
    def __init__(self, name: str, run: Callable[[Ready], None]) -> None:
        """`run` works in the new process, and calls its argument once it is of use."""
        self.name, self.run = name, run
        self.pid: int | None = None
        self.watchdog: subprocess.Popen[bytes] | None = None
        self.started_at = self.due_at = self.pause = 0.0
        self._ready = mmap.mmap(-1, 1)

    @property
    def ready(self) -> bool:
        return bool(self._ready[0])

    def running(self) -> bool:
        if self.pid is not None and os.waitpid(self.pid, os.WNOHANG)[0]:
            self.pid = None
        return self.pid is not None

    def start(self, siblings: Sequence["Child"]) -> None:
        self.watchdog = subprocess.Popen(WATCHDOG, stdin=subprocess.PIPE, process_group=0)
        self.started_at = time.monotonic()
        sys.stdout.flush()
        signal.pthread_sigmask(signal.SIG_BLOCK, STOP_SIGNALS)
        self.pid = os.fork()
        if not self.pid:
            self._live(self.watchdog.pid, siblings)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, STOP_SIGNALS)

    def kill(self) -> None:
        """Also ends whatever the child started."""
        if self.watchdog:
            with suppress(ProcessLookupError, PermissionError):  # macOS refuses a group of zombies
                os.killpg(self.watchdog.pid, signal.SIGKILL)
            self.watchdog.communicate()
        if self.pid:
            os.kill(self.pid, signal.SIGKILL)
            os.waitpid(self.pid, 0)
        self.pid = self.watchdog = None

    def _live(self, group: int, siblings: Sequence["Child"]) -> NoReturn:
        try:
            os.setpgid(0, group)
            for watchdog in filter(None, (sibling.watchdog for sibling in siblings)):
                assert watchdog.stdin
                watchdog.stdin.close()
            for number in STOP_SIGNALS:
                signal.signal(number, signal.SIG_DFL)
            signal.pthread_sigmask(signal.SIG_UNBLOCK, STOP_SIGNALS)
            nowhere = os.open(os.devnull, os.O_RDWR)
            for stream in (0, 1):  # the log goes to standard error; the rest is banners
                os.dup2(nowhere, stream)
            self.run(lambda: self._ready.__setitem__(0, 1))
        except SystemExit as ending:
            os._exit(ending.code if isinstance(ending.code, int) else int(bool(ending.code)))
        except BaseException:
            logger.exception("The %s failed", self.name)
            os._exit(1)
        os._exit(0)


class Supervisor:
    def __init__(self) -> None:
        self.children: list[Child] = []

    def start(self, *children: Child) -> None:
        for child in children:
            self.children.append(child)
            child.start(self.children)

    def wait_until(self, ready: Callable[[], bool]) -> None:
        while not ready():
            for child in self.children:
                if not child.running():
                    raise ChildProcessError(f"The {child.name} could not start.")
            time.sleep(0.01)

    def keep_running(self) -> NoReturn:
        """Restarts a child that dies: at once, or after a growing pause if it keeps dying."""
        while True:
            time.sleep(0.25)
            now = time.monotonic()
            for child in self.children:
                if child.watchdog and not child.running():
                    logger.warning("The %s stopped, and is being restarted", child.name)
                    child.kill()
                    steady = now - child.started_at > STEADY_SECONDS
                    child.pause = 0 if steady else min(2 * child.pause + 0.25, LONGEST_PAUSE_SECONDS)
                    child.due_at = now + child.pause
                if not child.watchdog and now >= child.due_at:
                    child.start(self.children)

    def stop(self, *, last: Child | None) -> None:
        """Requests and quick jobs get a moment to end. A longer job goes on at the next start."""
        for number in STOP_SIGNALS:
            signal.signal(number, signal.SIG_IGN)
        asked = [child for child in self.children if child is not last]
        for child in asked:
            if child.pid:
                os.kill(child.pid, signal.SIGTERM)
        deadline = time.monotonic() + GRACE_SECONDS
        while time.monotonic() < deadline and any(child.running() for child in asked):
            time.sleep(0.02)
        for child in reversed(self.children):
            child.kill()
