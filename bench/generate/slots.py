"""`condor_status -l` of a glidein pool: about 500 attributes and 25 KB a slot."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import count, product
from random import Random

from .site import HOSTS, PROJECTS, START, Host, pick_owner
from .syntax import Ad, long_form

_POLICY: Ad = {
    "Requirements": "START && (WithinResourceLimits)",
    "Start": "((GLIDEIN_ToRetire =?= undefined) || (MyCurrentTime < GLIDEIN_ToRetire)) && "
    "(TARGET.DESIRED_Sites =?= undefined || stringListMember(GLIDEIN_Site,TARGET.DESIRED_Sites)) && "
    "(TARGET.WantContainer =!= true || HasSingularity) && (TotalGPUs == 0 || TARGET.RequestGPUs > 0) && "
    'ifThenElse(TARGET.JobDurationCategory =?= "Long",GLIDEIN_ToDie - MyCurrentTime > 144000,true) && '
    '!regexp("^(banned|test)_",TARGET.Owner)',
    "WithinResourceLimits": "(MY.Cpus > 0 && TARGET.RequestCpus <= MY.Cpus && MY.Memory > 0 && "
    "TARGET.RequestMemory <= MY.Memory && MY.Disk > 0 && TARGET.RequestDisk <= MY.Disk && "
    "(TARGET.RequestGPUs =?= undefined || MY.GPUs >= TARGET.RequestGPUs))",
    "Rank": 'ifThenElse(TARGET.ProjectName =?= "astro",10,0)',
    "SlotWeight": "Cpus",
    "MachineMaxVacateTime": "10 * 60",
    "Unhibernate": "MY.MachineLastMatchTime =!= undefined",
    "IsOwner": "(Start =?= false)",
    "Arch": '"X86_64"',
    "OpSys": '"LINUX"',
    "HasFileTransfer": "true",
    "HasFileTransferPluginMethods": '"box,https,gdrive,dav,davs,http,onedrive,data,ftp,file,s3,gs,osdf"',
    "MyType": '"Machine"',
    "TargetType": '"Job"',
}
_REPOSITORIES = [
    f"{project}_{kind}_example_org" for project, kind in product(PROJECTS, ("sw", "data", "cal"))
]
_SETTINGS = [
    f"GLIDEIN_{part}_{setting}"
    for part, setting in product(
        (
            "Factory",
            "Frontend",
            "Entry",
            "Proxy",
            "Container",
            "Collector",
            "Monitor",
            "Scratch",
            "Cache",
            "Site",
        ),
        ("Name", "Path", "Version", "URL", "Config", "Signature", "Description", "Wrapper", "Log", "Options"),
    )
]
_STATISTICS = [
    "".join(parts)
    for parts in product(
        ("", "Recent"),
        ("JobBusyTime", "JobDuration", "ClaimTime", "TransferIn", "TransferOut", "BlockRead", "BlockWrite"),
        ("", "Starter", "Monitor"),
        ("Avg", "Count", "Max", "Min", "Std", "Sum", "Runtime"),
    )
]


def slots(rng: Random) -> Iterator[str]:
    for glidein in count():
        host = rng.choice(HOSTS)
        machine = _machine(rng, host)
        for number in range(rng.randrange(1, 16)):
            ad = {**machine, **_slot(rng, number), "Name": f'"slot1_{number}@glidein_{glidein}@{host.name}"'}
            yield long_form(ad, sorted(ad, key=str.lower)) + "\n"


def _machine(rng: Random, host: Host) -> Ad:
    ad = {
        **_POLICY,
        "GLIDEIN_Site": f'"{host.site}"',
        "GLIDEIN_ToDie": START + rng.randrange(90_000, 200_000),
        "GLIDEIN_ToRetire": START + rng.randrange(-5000, 90_000),
        "HasSingularity": rng.choice(("true", "true", "false")),
        "Machine": f'"{host.name}"',
        "MyAddress": f'"{host.address}"',
        "MyCurrentTime": START,
        "OpSysMajorVer": rng.choice((7, 8, 9, 9)),
        "TotalCpus": 64.0,
        "TotalGPUs": rng.choice((0, 0, 0, 4)),
        "TotalMemory": 257_000,
        "has_avx2": rng.choice(("true", "true", "false")),
    }
    for repository in rng.sample(_REPOSITORIES, 22):
        ad[f"HAS_CVMFS_{repository}"] = "true"
        ad[f"CVMFS_{repository}_REVISION"] = rng.randrange(100_000)
        ad[f"CVMFS_{repository}_TIMESTAMP"] = START - rng.randrange(86400)
    for setting in rng.sample(_SETTINGS, 98):
        ad[setting] = f'"/var/lib/condor/execute/{host.name}/glide_{rng.getrandbits(32):x}"'
    for statistic in _STATISTICS:
        ad[statistic] = rng.randrange(5000) if statistic.endswith("Count") else rng.random() * 9000
    return ad


def _slot(rng: Random, number: int) -> Ad:
    cpus = rng.choice((1, 1, 2, 4, 8))
    ad = {
        "Cpus": cpus,
        "Disk": rng.randrange(1 << 20, 1 << 26),
        "EnteredCurrentState": START - rng.randrange(40_000),
        "GPUs": 0,
        "LoadAvg": round(cpus * rng.random(), 2),
        "Memory": cpus * rng.choice((1024, 2048, 4096)),
    }
    if number == 0:
        ad.update(
            Activity='"Idle"', State='"Unclaimed"', SlotType='"Partitionable"', PartitionableSlot="true"
        )
    else:
        ad.update(Activity='"Busy"', State='"Claimed"', SlotType='"Dynamic"', DynamicSlot="true")
        ad["RemoteOwner"] = f'"{pick_owner(rng).name}@example.org"'
    return ad
