//! The names of events and of their fields, as HTCondor's Python reader gives them.

use format::field_table::FieldTable;

macro_rules! keys {
    ($($key:ident)*) => {
        /// A field with a fixed name. Events list their fields in this order.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
        pub enum Key { $($key),* }

        impl Key {
            pub const ALL: &[Key] = &[$(Key::$key),*];
            const NAMES: &[&str] = &[$(stringify!($key)),*];
        }
    };
}

keys! {
    MyType EventTypeNumber Cluster Proc Subproc EventTime timestamp
    TerminatedNormally ReturnValue TerminatedBySignal CoreFile
    Node SlotId DSlotId EventHead EventDescription
    SubmitHost LogNotes UserNotes Warnings StructuredNotes DAGNodeName SkipEventLogNotes
    ExecuteHost SlotName ExecuteProps ExecuteErrorType
    Checkpointed TerminatedAndRequeued Reason ReasonCode ReasonSubCode
    RunRemoteUsage RunLocalUsage TotalRemoteUsage TotalLocalUsage
    SentBytes ReceivedBytes TotalSentBytes TotalReceivedBytes ToE
    Size MemoryUsage ResidentSetSize ProportionalSetSize
    Message Info NumberOfPIDs Daemon ErrorMsg CriticalError HoldReason HoldReasonCode HoldReasonSubCode
    DisconnectReason StartdName StartdAddr StarterAddr
    RMContact JMContact RestartableJM GridResource GridJobId
    Attribute Value PriorValue
    NextProcId NextRow Completion Notes PauseCode HoldCode
    Type QueueingDelay Host
    ReservedSpace ExpirationTime UUID Tag Checksum ChecksumType
}

static TABLE: FieldTable = FieldTable::new(Key::NAMES);

impl Key {
    /// Takes a [`classad::name_key`].
    #[inline]
    pub fn find(name_key: u64) -> Option<Key> {
        TABLE.find_key(name_key).map(|position| Key::ALL[position])
    }

    /// [`Key::find`] for use in constants.
    pub const fn named(name: &str) -> Option<Key> {
        let mut at = 0;
        while at < Key::ALL.len() {
            if Key::NAMES[at].as_bytes().eq_ignore_ascii_case(name.as_bytes()) {
                return Some(Key::ALL[at]);
            }
            at += 1;
        }
        None
    }

    #[inline]
    pub fn name(self) -> &'static [u8] {
        Key::NAMES[self as usize].as_bytes()
    }

    /// Every event has it on its first line.
    #[inline]
    pub fn is_in_header(self) -> bool {
        self as u8 <= Key::timestamp as u8
    }

    /// It says how a job exited.
    #[inline]
    pub fn is_exit_status(self) -> bool {
        (Key::TerminatedNormally as u8..=Key::CoreFile as u8).contains(&(self as u8))
    }
}

/// `MyType`. HTCondor has no name for some codes that it writes, such as 034.
pub fn type_name(code: usize) -> &'static str {
    match code {
        0 => "SubmitEvent",
        1 => "ExecuteEvent",
        2 => "ExecutableErrorEvent",
        3 => "CheckpointedEvent",
        4 => "JobEvictedEvent",
        5 => "JobTerminatedEvent",
        6 => "JobImageSizeEvent",
        7 => "ShadowExceptionEvent",
        8 => "GenericEvent",
        9 => "JobAbortedEvent",
        10 => "JobSuspendedEvent",
        11 => "JobUnsuspendedEvent",
        12 => "JobHeldEvent",
        13 => "JobReleaseEvent",
        14 => "NodeExecuteEvent",
        15 => "NodeTerminatedEvent",
        16 => "PostScriptTerminatedEvent",
        21 => "RemoteErrorEvent",
        22 => "JobDisconnectedEvent",
        23 => "JobReconnectedEvent",
        24 => "JobReconnectFailedEvent",
        25 => "GridResourceUpEvent",
        26 => "GridResourceDownEvent",
        27 => "GridSubmitEvent",
        28 => "JobAdInformationEvent",
        33 => "AttributeUpdateEvent",
        35 => "ClusterSubmitEvent",
        36 => "ClusterRemoveEvent",
        37 => "FactoryPausedEvent",
        38 => "FactoryResumedEvent",
        40 => "FileTransferEvent",
        41 => "ReserveSpaceEvent",
        42 => "ReleaseSpaceEvent",
        43 => "FileCompleteEvent",
        44 => "FileUsedEvent",
        45 => "FileRemovedEvent",
        46 => "DataflowJobSkippedEvent",
        47 => "CommonFilesEvent",
        100 => "EPStartupEvent",
        101 => "EPReadyEvent",
        102 => "EPReconfigEvent",
        103 => "EPShutdownEvent",
        104 => "RequestClaimEvent",
        105 => "ReleaseClaimEvent",
        106 => "ActivateClaimEvent",
        107 => "DeactivateClaimEvent",
        108 => "VacateClaimEvent",
        109 => "DrainEvent",
        110 => "ResourceBreakEvent",
        111 => "ResourceMendEvent",
        _ => "FutureEvent",
    }
}
