"""A private one-node SLURM on the loopback address. It needs root; see `make test-slurm`."""

import os
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest

ARRAY_LIMIT = 4
CONFIG = """
ClusterName=desrun
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=root
AuthInfo=socket={folder}/munge.socket,cred_expire=10
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
SlurmctldLogFile={folder}/slurmctld.log
SlurmdLogFile={folder}/slurmd.log
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SlurmdParameters=config_overrides
SelectType=select/cons_tres
SelectTypeParameters=CR_Core_Memory
JobAcctGatherType=jobacct_gather/linux
JobAcctGatherFrequency=task=1
JobAcctGatherParams=OverMemoryKill
SchedulerParameters=sched_interval=2,batch_sched_delay=0
ReturnToService=2
MaxArraySize={array_limit}
NodeName={host} NodeAddr=127.0.0.1 CPUs=2 RealMemory=16000
PartitionName=all Nodes={host} Default=YES MaxTime=INFINITE State=UP
"""


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.2)


def slurm(*command):
    return subprocess.run(command, capture_output=True, text=True, check=False).stdout.strip()


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def running(*command):
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    try:
        yield
    finally:
        process.terminate()
        process.wait(60)


@pytest.fixture(scope="session", autouse=True)
def cluster():
    missing = [
        name for name in ("munged", "slurmctld", "slurmd", "sbatch") if not shutil.which(name)
    ]
    if missing or os.geteuid():
        pytest.fail("these tests need root, and Debian's slurmctld, slurmd, slurm-client and munge")
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        (folder / "munge.key").touch(0o600)
        (folder / "munge.key").write_bytes(os.urandom(128))
        host, ports = socket.gethostname().partition(".")[0], (free_port(), free_port())
        config = CONFIG.format(host=host, ports=ports, folder=folder, array_limit=ARRAY_LIMIT)
        (folder / "slurm.conf").write_text(config)
        stack.enter_context(pytest.MonkeyPatch.context()).setenv(
            "SLURM_CONF", f"{folder}/slurm.conf"
        )

        files = [f"--{kind}-file={folder}/munge.{kind}" for kind in ("key", "log", "pid", "seed")]
        munge = ("munged", "--foreground", "--force", f"--socket={folder}/munge.socket", *files)
        stack.enter_context(running(*munge))
        wait_until((folder / "munge.socket").exists)
        stack.enter_context(running("slurmctld", "-D"))
        stack.enter_context(running("slurmd", "-D"))
        wait_until(lambda: slurm("sinfo", "--noheader", "--format=%T") == "idle")
        yield
        slurm("scancel", "--partition=all")
        wait_until(lambda: not slurm("squeue", "--noheader"))
