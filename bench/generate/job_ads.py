"""The attributes of a job ad: those that its cluster shares, and those that its runs add."""

from __future__ import annotations

from collections import Counter
from random import Random

from .site import ACCESS_POINT
from .syntax import Ad
from .workload import Cluster, Job, Run

_ZERO_COUNTERS = """
    CommittedSlotTime CommittedSuspensionTime CommittedTime CumulativeSuspensionTime CurrentHosts ExitStatus
    JobNotification LastSuspensionTime NumCkpts NumCkpts_RAW NumJobCompletions NumJobStarts NumRestarts
    NumSystemHolds TotalSuspensions
"""
_DEFAULTS: Ad = {
    **dict.fromkeys(_ZERO_COUNTERS.split(), 0),
    **dict.fromkeys(("CumulativeRemoteSysCpu", "CumulativeRemoteUserCpu", "CumulativeSlotTime", "Rank"), 0.0),
    **dict.fromkeys(("RemoteSysCpu", "RemoteUserCpu", "RemoteWallClockTime"), 0.0),
    **dict.fromkeys(("ExitBySignal", "LeaveJobInQueue", "StreamErr", "StreamOut", "TransferIn"), "false"),
    **dict.fromkeys(("BufferBlockSize", "BufferSize"), 32768),
    **dict.fromkeys(("LocalSysCpu", "LocalUserCpu"), 0.0),
    "AutoClusterAttrs": '"ConcurrencyLimits,DESIRED_Sites,FlockTo,JobDurationCategory,MachineLastMatchTime,'
    'Offline,ProjectName,Rank,RemoteOwner,RequestCpus,RequestDisk,RequestGPUs,RequestMemory,Requirements"',
    "CondorPlatform": '"$CondorPlatform: x86_64_AlmaLinux9 $"',
    "CondorVersion": '"$CondorVersion: 24.0.7 2025-04-22 BuildID: 803687 PackageID: 24.0.7-1 $"',
    "In": '"/dev/null"',
    "JobLeaseDuration": 2400,
    "JobSubmitMethod": 0,
    "JobUniverse": 5,
    "MaxHosts": 1,
    "MinHosts": 1,
    "MyType": '"Job"',
    "ShouldTransferFiles": '"YES"',
    "TargetType": '"Machine"',
    "WhenToTransferOutput": '"ON_EXIT"',
}

# Each cluster sets some of these groups.
_OPTIONS: tuple[Ad, ...] = (
    {"WantFlocking": "true", "WantGlidein": "true"},
    {"PeriodicRelease": "(HoldReasonCode == 34) && (NumJobStarts < 5)"},
    {"PeriodicRemove": "(JobStatus == 5) && (time() - EnteredCurrentStatus > 86400)"},
    {"OnExitHold": "(ExitBySignal == true) || (ExitCode != 0)", "OnExitHoldSubCode": 42},
    {"JobMaxRetries": 3, "OnExitRemove": "NumJobCompletions > JobMaxRetries || ExitCode =?= 0"},
    {
        "ContainerImage": '"osdf:///images/python-3.12.sif"',
        "WantContainer": "true",
        "TransferContainer": "true",
    },
    {"DESIRED_Sites": '"north,south,campus"', "JobDurationCategory": '"Medium"'},
    {"ConcurrencyLimits": '"database:2"', "NiceUser": "false"},
    {"EncryptExecuteDirectory": "false", "WantCheckpoint": "false", "WantRemoteIO": "true", "CoreSize": 0},
    {"AllowedExecuteDuration": 259200, "MaxJobRetirementTime": 0},
    {"JobMachineAttrs": '"Machine,GLIDEIN_Site"', "JobMachineAttrsHistoryLength": 1},
    {"InputDatasets": '{ "raw/2025a","raw/2025b","calib/v7" }'},
)
_WORKFLOW = """
    Campaign Dataset Id Label Parent Release Request Retry Stage Step Task Tier User Version
"""
_REQUIREMENTS = (
    '(TARGET.Arch == "X86_64") && (TARGET.OpSys == "LINUX") && (TARGET.Disk >= RequestDisk) && '
    "(TARGET.Memory >= RequestMemory) && (TARGET.HasFileTransfer)"
)
_OWN_REQUIREMENTS = (
    "",
    "(TARGET.OpSysMajorVer >= 8) && ",
    "(TARGET.HasSingularity =?= true) && (TARGET.has_avx2) && ",
    '(stringListMember(TARGET.GLIDEIN_Site,"north,south,campus")) && ',
)


def cluster_attributes(rng: Random, cluster: Cluster) -> Ad:
    owner, program, memory = cluster.owner, cluster.program, cluster.memory_mb
    folder = f"/home/{owner.name}/{owner.project}/run{rng.randrange(40)}"
    executable_kb = rng.randrange(1, 9000)
    growing_request = f"ifthenelse(MemoryUsage =!= undefined,max({{ {memory},MemoryUsage }}),{memory})"
    ad = {
        **_DEFAULTS,
        "AutoClusterId": rng.randrange(9000),
        "ClusterId": cluster.id,
        "Cmd": f'"{folder}/{program}.sh"',
        "Environment": rng.choice(('""', f'"OMP_NUM_THREADS={cluster.cpus} HOME={folder} LANG=C.UTF-8"')),
        "ExecutableSize": _rounded(executable_kb),
        "ExecutableSize_RAW": executable_kb,
        "Iwd": f'"{folder}"',
        "JobPrio": rng.choice((0, 0, 0, 5, -10)),
        "JobSubmitFile": f'"{program}.sub"',
        "Owner": f'"{owner.name}"',
        "ProjectName": f'"{owner.project}"',
        "QDate": cluster.submitted,
        "RequestCpus": cluster.cpus,
        "RequestDisk": cluster.disk_kb,
        "RequestMemory": growing_request if rng.random() < 0.3 else memory,
        "Requirements": rng.choice(_OWN_REQUIREMENTS) + _REQUIREMENTS,
        "TotalSubmitProcs": cluster.size,
        "TransferOutput": '"result.h5,metrics.json"',
        "TransferOutputRemaps": f'"result.h5=osdf:///{owner.project}/{owner.name}/{cluster.id}/result.h5"',
        "TransferInput": f'"{program}.tar.gz,params.json"',
        "TransferInputSizeMB": cluster.input_bytes >> 20,
        "User": f'"{owner.name}@example.org"',
        "UserLog": f'"{folder}/{program}_{cluster.id}.log"',
    }
    for option in rng.sample(_OPTIONS, rng.randrange(2, 8)):
        ad.update(option)
    if rng.random() < 0.7:
        ad["AcctGroup"] = f'"{owner.group}"'
        ad["AcctGroupUser"] = f'"{owner.name}"'
        ad["AccountingGroup"] = f'"{owner.group}.{owner.name}"'
    if rng.random() < 0.5:
        ad["JobBatchName"] = f'"{program}-{rng.randrange(100)}"'
    if cluster.is_dag_node:
        ad["DAGManJobId"] = cluster.id - rng.randrange(1, 50)
        ad["DAGNodeName"] = f'"{program}_{cluster.id % 1000}"'
        ad["DAGManNodesLog"] = f'"{folder}/flow.dag.nodes.log"'
    ad.update(_site_attributes(Random(cluster.id), folder))
    if cluster.gpus:
        ad["RequestGPUs"] = cluster.gpus
        ad["RequireGPUs"] = "Capability >= 7.5"
    return ad


def _site_attributes(rng: Random, folder: str) -> Ad:
    """What workflow tools and sites add: policies whose text differs by cluster, and long strings."""
    ad: Ad = {}
    if rng.random() < 0.5:
        hours, starts = rng.randrange(1, 200), rng.randrange(2, 20)
        ad["PeriodicHold"] = f"(JobStatus == 2) && (time() - JobCurrentStartDate > {hours} * 3600)"
        ad["PeriodicHoldReason"] = f'strcat("ran for over {hours} hours on ",LastRemoteHost)'
        ad["MaxWallTimeMins"] = f"ifThenElse(NumJobStarts > {starts},{hours * 120},{hours * 60})"
        ad["Rank"] = f"TARGET.Mips / {starts} + ifThenElse(TARGET.HasSingularity =?= true,100,0)"
    if rng.random() < 0.15:
        variables = (
            f"VAR_{n}=/cvmfs/software/{rng.getrandbits(48):x}/lib" for n in range(rng.randrange(5, 90))
        )
        ad["Environment"] = f'"{" ".join(variables)}"'
    if rng.random() < 0.2:
        files = (f"{folder}/input/{rng.getrandbits(32):08x}.dat" for _ in range(rng.randrange(2, 40)))
        ad["TransferInput"] = f'"{",".join(files)}"'
    if rng.random() < 0.3:
        ad.update(
            {f"Workflow{name}": f'"{rng.getrandbits(64):x}"' for name in rng.sample(_WORKFLOW.split(), 8)}
        )
    return ad


def idle_attributes(job: Job) -> Ad:
    cluster, proc = job.cluster, job.proc
    return {
        "Args": f'"--seed {cluster.id % 9973 + proc} --input part{proc:04}.dat"',
        "EnteredCurrentStatus": cluster.submitted,
        "Err": f'"logs/{cluster.id}_{proc}.err"',
        "GlobalJobId": f'"{ACCESS_POINT}#{cluster.id}.{proc}#{cluster.submitted}"',
        "JobStatus": 1,
        "Out": f'"logs/{cluster.id}_{proc}.out"',
        "ProcId": proc,
    }


def run_attributes(job: Job, runs: list[Run]) -> Ad:
    """What the ad has gained once `runs` are over."""
    if not runs:
        return {}
    cluster, run = job.cluster, runs[-1]
    start, end = run.start, run.end
    wall = end - start
    total_wall = sum(each.end - each.start for each in runs)
    files = 2 + cluster.id % 7
    ad = {
        "ActivationDuration": wall,
        "ActivationExecutionDuration": wall - 2,
        "ActivationSetupDuration": 1,
        "ActivationTeardownDuration": 1,
        "BlockReadKbytes": run.disk_kb // 3,
        "BlockReads": run.disk_kb // 190,
        "BlockWriteKbytes": run.disk_kb // 2,
        "BlockWrites": run.disk_kb // 130,
        "BytesRecvd": float(cluster.input_bytes * len(runs)),
        "BytesSent": 0.0,
        "CpusProvisioned": cluster.cpus,
        "CpusUsage": (run.user_cpu + run.system_cpu) / wall,
        "CumulativeRemoteSysCpu": float(sum(each.system_cpu for each in runs)),
        "CumulativeRemoteUserCpu": float(sum(each.user_cpu for each in runs)),
        "CumulativeSlotTime": float(total_wall * cluster.cpus),
        "DiskProvisioned": cluster.disk_kb + 1024,
        "DiskUsage": _rounded(run.disk_kb),
        "DiskUsage_RAW": run.disk_kb,
        "GPUsProvisioned": cluster.gpus,
        "ImageSize": _rounded(run.rss_kb + 20480),
        "ImageSize_RAW": run.rss_kb + 20480,
        "JobCurrentFinishTransferInputDate": start,
        "JobCurrentReconnectAttempt": "undefined",
        "JobCurrentStartDate": start,
        "JobCurrentStartExecutingDate": start + 1,
        "JobCurrentStartTransferInputDate": start,
        "JobRunCount": len(runs),
        "JobStartDate": runs[0].start,
        "LastJobLeaseRenewal": end,
        "LastMatchTime": start,
        "LastPublicClaimId": f'"{run.host.address}#{cluster.submitted - 9000}#{start % 997}#..."',
        "LastRejMatchReason": '"no match found "',
        "LastRejMatchTime": start - 1,
        "LastRemoteHost": f'"{run.slot}"',
        "LastRemoteWallClockTime": float(wall),
        "MachineAttrCpus0": cluster.cpus,
        "MachineAttrGLIDEIN_Site0": f'"{run.host.site}"',
        "MachineAttrSlotWeight0": cluster.cpus,
        "MemoryProvisioned": cluster.memory_mb,
        "MemoryUsage": "((ResidentSetSize + 1023) / 1024)",
        "NumJobMatches": len(runs),
        "NumJobStarts": len(runs),
        "NumShadowStarts": len(runs),
        "OrigMaxHosts": 1,
        "RecentBlockReadKbytes": 0,
        "RecentBlockReads": 0,
        "RecentBlockWriteKbytes": 0,
        "RecentBlockWrites": 0,
        "RecentStatsLifetimeStarter": min(wall, 1200),
        "RemoteSysCpu": float(run.system_cpu),
        "RemoteUserCpu": float(run.user_cpu),
        "RemoteWallClockTime": float(total_wall),
        "ResidentSetSize": _rounded(run.rss_kb),
        "ResidentSetSize_RAW": run.rss_kb,
        "ScratchDirFileCount": files + 3,
        "StartdPrincipal": f'"execute-side@matchsession/{run.host.name}"',
        "StatsLifetimeStarter": wall - 1,
        "TransferInFinished": start,
        "TransferInStarted": start,
        "TransferInputStats": f"[ CedarFilesCountTotal = {files * len(runs)}; "
        f"CedarFilesCountLastRun = {files} ]",
        "TransferOutputStats": "[  ]",
    }
    if cluster.gpus:
        ad["GPUsAverageUsage"] = round(run.user_cpu / wall / cluster.cpus, 3)
        ad["GPUsMemoryUsage"] = run.rss_kb // 700
    if vacated := [each for each in runs if each.outcome != "exited"]:
        ad["LastVacateTime"] = vacated[-1].end
        ad["NumVacates"] = len(vacated)
    if holds := [each.hold for each in runs if each.hold]:
        by_reason = Counter(hold.name for hold in holds)
        ad["LastHoldReason"] = f'"{holds[-1].reason}"'
        ad["LastHoldReasonCode"] = holds[-1].code
        ad["LastHoldReasonSubCode"] = holds[-1].subcode
        ad["NumHolds"] = len(holds)
        ad["NumHoldsByReason"] = "[ " + "; ".join(f"{name} = {n}" for name, n in by_reason.items()) + " ]"
    return ad


def final_attributes(job: Job) -> Ad:
    end = job.end
    if job.removed:
        return {
            "EnteredCurrentStatus": end,
            "JobFinishedHookDone": end,
            "JobStatus": 3,
            "LastJobStatus": 2 if job.runs and job.runs[-1].outcome == "removed" else 1,
            "RemoveReason": f'"via condor_rm (by user {job.cluster.owner.name})"',
        }
    wall = end - job.runs[-1].start
    by_signal = "true" if job.signal else "false"
    status_name, status = ("ExitSignal", job.signal) if job.signal else ("ExitCode", job.exit_code)
    return {
        "BytesSent": float(job.output_bytes),
        "CommittedSlotTime": float(wall * job.cluster.cpus),
        "CommittedTime": wall,
        "CompletionDate": end,
        "EnteredCurrentStatus": end,
        "ExitBySignal": by_signal,
        status_name: status,
        "JobCurrentFinishTransferOutputDate": end,
        "JobCurrentStartTransferOutputDate": end - 1,
        "JobFinishedHookDone": end,
        "JobStatus": 4,
        "LastJobStatus": 2,
        "NumJobCompletions": 1,
        "TerminationPending": "true",
        "ToE": f'[ How = "OF_ITS_OWN_ACCORD"; Who = "itself"; When = {end}; HowCode = 0; '
        f"{status_name} = {status}; ExitBySignal = {by_signal} ]",
        "TransferOutFinished": end,
        "TransferOutStarted": end - 1,
        "TransferOutputStats": "[ CedarFilesCountTotal = 2; CedarFilesCountLastRun = 2 ]",
    }


def _rounded(size: int) -> int:
    """The schedd rounds sizes up to a quarter of their order of magnitude."""
    step = max(10 ** (len(str(size)) - 1) // 4, 1)
    return -(-size // step) * step
