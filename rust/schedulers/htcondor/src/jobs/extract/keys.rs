//! Every field that is read to make HTCondor's jobs, and the facts that it serves.

jobs::keys! {
    // Events
    [] EventTypeNumber Cluster Proc Subproc timestamp SubmitHost TerminatedAndRequeued ReturnValue TerminatedBySignal;
    [JobName, Node] LogNotes;
    [Host, Cpus, Universe] SlotName ExecuteHost;
    [Host] Host;
    [Host, Wasted] Type;
    [Wasted] Checkpointed;
    [Reason] Reason Message;
    [Node] SkipEventLogNotes;
    [Cpu] RunRemoteUsage TotalRemoteUsage;
    [Cpus, MemoryAllocated, DiskAllocated] ExecuteProps;
    [Cpus] Cpus;
    [MemoryAllocated, MemoryRequested] Memory;
    [DiskAllocated, DiskRequested] Disk;
    [Sent] SentBytes TotalSentBytes;
    [Received] ReceivedBytes TotalReceivedBytes;

    // Ads, and the events that quote them
    [] record_type MyType ClusterId ProcId GlobalJobId QDate JobStatus LastJobStatus EnteredCurrentStatus
        CompletionDate JobStartDate JobCurrentStartDate JobCurrentStartExecutingDate NumJobStarts NumShadowStarts
        NumJobReconnects ServerTime EpochWriteDate BadputCausedByDraining ExitBySignal ExitCode ExitSignal
        HoldReasonCode RemoveReason VacateReasonCode LastVacateTime RemoteWallClockTime LastRemoteWallClockTime
        CommittedTime JobUniverse MaxHosts RoutedToJobId RoutedFromJobId;
    [Owner] Owner;
    [Group] AcctGroup AccountingGroup;
    [Project] ProjectName Project;
    [JobName, Node] DAGNodeName;
    [JobName] JobBatchName;
    [Dag] DAGManJobId;
    [Command] Cmd;
    [Arguments] Arguments Args;
    [TimeLimit] AllowedExecuteDuration AllowedJobDuration BatchRuntime;
    [Host] RemoteHost LastRemoteHost;
    [Wasted] JobLastCheckpointTime TransferOutFinished;
    [Cpu] RemoteUserCpu RemoteSysCpu CumulativeRemoteUserCpu CumulativeRemoteSysCpu;
    [Cpus] RequestCpus CpusProvisioned MachineAttrCpus0;
    [Gpus] RequestGPUs;
    [MemoryUsed, MemoryRequested] MemoryUsage;
    [MemoryUsed] ResidentSetSize ResidentSetSize_RAW;
    [MemoryRequested] RequestMemory;
    [MemoryAllocated, MemoryRequested] MemoryProvisioned;
    [DiskUsed, DiskRequested] DiskUsage;
    [DiskUsed] DiskUsage_RAW;
    [DiskRequested] RequestDisk;
    [DiskAllocated, DiskRequested] DiskProvisioned;
    [Sent] BytesSent;
    [Received] BytesRecvd;
    [Evictions] NumVacates;
    [Reason] VacateReason;
    [Holds] NumHolds;
    [Holds, HoldCode, OutOfMemory] LastHoldReasonCode;
    [Holds, HoldReason, Reason, OutOfMemory] HoldReason LastHoldReason;
    [OutOfMemory] HoldReasonSubCode LastHoldReasonSubCode;
}
