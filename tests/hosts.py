"""Test hosts: each has its own network namespace and disk, and there is no route out of them."""

import fcntl
import heapq
import os
import random
import select
import shutil
import struct
import subprocess
import sys
import threading
import time
from contextlib import suppress
from functools import cache
from itertools import count
from pathlib import Path

import psutil

from tests.support import until

_ENTER = ["unshare", "--map-root-user", "--net", "--mount", "--pid", "--fork", "--kill-child"]
_TUNSETIFF, _TUN_WITHOUT_HEADER = 0x400454CA, 0x1001


@cache
def available():
    probe = [*_ENTER, "--mount-proc", "ip", "tuntap", "add", "mode", "tun"]
    tools = all(map(shutil.which, ("unshare", "nsenter", "ip")))
    return tools and not subprocess.run(probe, capture_output=True).returncode


def inside(module, *args, **options):
    """Run a module where it can make hosts. All that it starts ends with it."""
    command = [*_ENTER, "--mount-proc", sys.executable, "-m", module, *map(str, args)]
    return subprocess.run(command, cwd=Path(__file__).parents[1], text=True, **options)


class Network:
    """Carries IP packets between tun devices, late or not at all if a host is afflicted."""

    def __init__(self, seed):
        self.afflicted = {}  # by the last byte of an address: (share lost, s of delay)
        self._ends, self._random = {}, random.Random(seed)
        self.plug(100, os.getpid())
        threading.Thread(target=self._carry, daemon=True).start()

    def plug(self, number, pid):
        end, name = os.open("/dev/net/tun", os.O_RDWR), f"tun{number}"
        fcntl.ioctl(end, _TUNSETIFF, struct.pack("16sH", name.encode(), _TUN_WITHOUT_HEADER))
        subprocess.run(["ip", "link", "set", name, "netns", str(pid)], check=True)
        setup = f"link set lo up\naddr add 10.9.0.{number}/24 dev {name}\nlink set {name} up\n"
        command = ["nsenter", "-t", str(pid), "-n", "ip", "-batch", "-"]
        subprocess.run(command, input=setup, text=True, check=True)
        self._ends = self._ends | {number: end}

    def _carry(self):
        flying, order = [], count()
        while True:
            patience = min(max(flying[0][0] - time.monotonic(), 0), 0.1) if flying else 0.1
            for end in select.select(list(self._ends.values()), [], [], patience)[0]:
                packet = os.read(end, 65536)
                if packet[0] >> 4 == 4 and packet[19] in self._ends:
                    lost, delay = max(self.afflicted.get(packet[at], (0, 0)) for at in (15, 19))
                    if self._random.random() >= lost:
                        due = time.monotonic() + delay * self._random.uniform(0.8, 1.2)
                        heapq.heappush(flying, (due, next(order), packet))
            while flying and flying[0][0] <= time.monotonic():
                packet = heapq.heappop(flying)[2]
                os.write(self._ends[packet[19]], packet)


class Host:
    def __init__(self, network, number, disk, log):
        """Every host has its disk at the same path, and sees only its own."""
        self.number, self.address, self._log = number, f"10.9.0.{number}", log
        mount = 'mount -t tmpfs -o size=192m disk "$0" && touch "$0/up" && exec sleep infinity'
        holder = subprocess.Popen(["unshare", "--net", "--mount", "sh", "-c", mount, disk])
        self._enter = ["nsenter", "-t", str(holder.pid), "-n", "-m"]
        self.disk = Path(f"/proc/{holder.pid}/root{disk}")  # as seen from outside
        until((self.disk / "up").exists)
        network.plug(number, holder.pid)
        self.process = None

    def run(self, *command):
        subprocess.run([*self._enter, *map(str, command)], check=True, stderr=self._log)

    def start(self, *command):
        self.process = psutil.Popen(
            [*self._enter, *map(str, command)], stdout=subprocess.DEVNULL, stderr=self._log
        )

    def child(self, name):
        def find():
            with suppress(psutil.Error):
                return [c for c in self.process.children() if c.cmdline()[-1:] == [name]]

        return until(find)[0]

    def kill(self):
        for process in [self.process, *self.process.children(recursive=True)]:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        self.process.wait()

    def fill_disk(self):
        with (self.disk / "ballast").open("wb", buffering=0) as file, suppress(OSError):
            while True:
                file.write(bytes(1 << 20))

    def free_disk(self):
        (self.disk / "ballast").unlink()
