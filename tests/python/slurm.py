"""A real Slurm of one node, in a network namespace that has only loopback."""

import contextlib
import getpass
import os
import socket
import tempfile
from pathlib import Path

from daemons import process
from support import eventually, run

SETTINGS = """
ClusterName=test
SlurmctldHost={host}(127.0.0.1)
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser={user}
SlurmdUser={user}
AuthInfo=socket={folder}/munge.sock
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
SlurmctldLogFile={folder}/slurmctld.log
SlurmdLogFile={folder}/slurmd.log
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
DefMemPerCPU=500
MinJobAge=3600
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
NodeName={host} NodeAddr=127.0.0.1 CPUs=8 RealMemory=8000
PartitionName=main Nodes=ALL Default=YES State=UP
"""


def jobs(*columns, states="all"):
    """Each job that Slurm remembers, as a tuple of `squeue`'s columns."""
    listed = run("squeue", "--noheader", f"--states={states}", "--format", "|".join(columns))
    return [tuple(line.split("|")) for line in listed.stdout.splitlines()]


def put_clients_on_path(programs, folder):
    """Each sets SLURM_CONF itself: Snakemake drops it, and a client without it would ask DNS."""
    (folder / "bin").mkdir()
    for client in programs.glob("bin/s*"):
        wrapper = folder / "bin" / client.name
        wrapper.write_text(f'#!/bin/sh\nSLURM_CONF={folder}/slurm.conf exec "{client}" "$@"\n')
        wrapper.chmod(0o755)
    os.environ["PATH"] = f"{folder}/bin:{os.environ['PATH']}"


@contextlib.contextmanager
def one_node():
    assert [name for _, name in socket.if_nameindex()] == ["lo"]
    # Slurm asks for an address family that is in use, and the C library does not count 127.0.0.1.
    run("ip", "address", "add", "127.0.0.2/8", "dev", "lo", env={"PATH": "/usr/sbin:/usr/bin"})
    programs = Path(os.environ["STEPBIND_SLURM"], "usr")
    with tempfile.TemporaryDirectory() as name, contextlib.ExitStack() as daemons:
        folder = Path(name)
        folder.chmod(0o755)
        settings = SETTINGS.format(host=socket.gethostname(), user=getpass.getuser(), folder=folder)
        (folder / "slurm.conf").write_text(settings)
        (folder / "cgroup.conf").write_text("CgroupPlugin=cgroup/v1\n")
        put_clients_on_path(programs, folder)

        def start(daemon, *words):
            started = ("env", f"SLURM_CONF={folder}/slurm.conf", programs / "sbin" / daemon)
            daemons.enter_context(process(*started, *words))

        run(programs / "sbin/mungekey", "--create", f"--keyfile={folder}/munge.key")
        files = (f"--{kind}-file={folder}/munge.{kind}" for kind in ("key", "pid", "log", "seed"))
        start("munged", "--foreground", f"--socket={folder}/munge.sock", *files)
        eventually((folder / "munge.sock").exists)
        start("slurmctld-wlm", "-D")
        start("slurmd-wlm", "-D", "-d", programs / "sbin/slurmstepd-wlm")
        try:
            eventually(lambda: "idle" in run("sinfo", code=None).stdout, 30)
        except AssertionError as error:
            error.add_note("".join(log.read_text() for log in folder.glob("*.log")))
            raise
        try:
            yield
        finally:
            run("scancel", "--partition=main")
            eventually(lambda: not jobs("%i", states="pending,running,completing"))
