//! What a job asked for, from its `category`: options such as `-l h_rt=3600,h_vmem=2G -soft -l arch=lx-amd64`.

use std::hash::BuildHasher;

use crate::accounting::category::{Scope, Unit, hard_requests};

const MIB: f64 = 1_048_576.0;

/// The resources that request memory, and whether each limits the resident part. The first that a job has counts.
const MEMORY: [(&str, bool); 7] = [
    ("h_vmem", false),
    ("m_mem_free", true),
    ("h_rss", true),
    ("mem_free", false),
    ("virtual_free", false),
    ("h_data", false),
    ("s_vmem", false),
];

const GPUS: [&str; 4] = ["gpu", "gpus", "ngpus", "gpu_card"];

/// A request for the slot that runs the job's script, and for each of the others.
#[derive(Clone, Copy)]
struct PerSlot {
    master: f64,
    slave: f64,
    /// The category says to which slots it applies.
    has_scope: bool,
}

impl PerSlot {
    fn of(category: &[u8], resource: &str, unit: Unit) -> Option<PerSlot> {
        let (mut global, mut master, mut slave, mut has_scope) = (None, None, None, false);
        for (scope, value) in hard_requests(category, resource) {
            has_scope |= scope.is_some();
            let amount = match scope {
                None | Some(Scope::Global) => &mut global,
                Some(Scope::Master) => &mut master,
                Some(Scope::Slave) => &mut slave,
            };
            *amount = amount.or(unit.parse(value));
        }
        global.or(master).or(slave)?;
        Some(PerSlot {
            master: master.or(global).unwrap_or(0.0),
            slave: slave.or(global).unwrap_or(0.0),
            has_scope,
        })
    }

    #[inline]
    fn total(self, slots: f64) -> f64 {
        self.master + self.slave * (slots - 1.0)
    }
}

#[derive(Clone, Copy)]
pub struct Request {
    /// With its place in [`MEMORY`].
    memory: Option<(PerSlot, u8)>,
    gpus: Option<PerSlot>,
    pub time_limit: Option<f64>,
}

impl Request {
    fn of(category: &[u8]) -> Request {
        let named = |name: &&str| memchr::memmem::find(category, name.as_bytes()).is_some();
        let mut memory = (0..).zip(MEMORY).filter(|(_, (name, _))| named(name));
        Request {
            memory: memory
                .find_map(|(place, (name, _))| Some((PerSlot::of(category, name, Unit::Bytes)?, place))),
            gpus: named(&"gpu")
                .then(|| GPUS.iter().find_map(|name| PerSlot::of(category, name, Unit::Number)))
                .flatten(),
            time_limit: PerSlot::of(category, "h_rt", Unit::Seconds)
                .map(|limit| limit.master.max(limit.slave)),
        }
    }

    #[inline]
    pub fn memory_mb(&self, slots: f64) -> Option<f64> {
        self.memory.map(|(memory, _)| memory.total(slots) / MIB)
    }

    /// The name of the memory request, if one value was typed for all slots.
    #[inline]
    pub fn memory_resource(&self) -> Option<&'static [u8]> {
        let (_, place) = self.memory.filter(|(memory, _)| memory.master == memory.slave)?;
        Some(MEMORY[usize::from(place)].0.as_bytes())
    }

    #[inline]
    pub fn limits_resident_memory(&self) -> bool {
        self.memory.is_some_and(|(_, place)| MEMORY[usize::from(place)].1)
    }

    /// A site chooses whether the request is for each slot or for the job, and the file does not say. At most sites
    /// it is for the job. A scope, or a fraction of a GPU, only makes sense for each slot.
    #[inline]
    pub fn gpus(&self, slots: f64, per_slot: Option<bool>) -> f64 {
        self.gpus.map_or(0.0, |gpus| match per_slot.unwrap_or(gpus.has_scope || gpus.master.fract() != 0.0) {
            true => gpus.total(slots),
            false => gpus.master.max(gpus.slave),
        })
    }
}

/// The GPUs in a `resource_map` such as `gpu=node1=(0 1),gpu=node2=(0)`, which lists what was granted.
pub fn granted_gpus(resource_map: &[u8]) -> Option<f64> {
    let count = |grant: &[u8]| {
        let name = &grant[..memchr::memchr(b'=', grant)?];
        let ids = grant[memchr::memchr(b'(', grant)? + 1..].strip_suffix(b")")?;
        let is_gpu = GPUS.iter().any(|gpu| gpu.as_bytes() == name);
        is_gpu.then(|| ids.split(|&byte| byte == b' ').filter(|id| !id.is_empty()).count() as f64)
    };
    resource_map.split(|&byte| byte == b',').filter_map(count).reduce(|total, more| total + more)
}

/// The requests of the categories that were read lately. Jobs that end at about one time have few between them.
#[derive(Default)]
pub struct RequestCache {
    hasher: foldhash::quality::RandomState,
    /// Each is known by its category's hash alone, which also gives its place.
    requests: Vec<Option<(u64, Request)>>,
}

impl RequestCache {
    const PLACES: usize = 4096;

    #[inline]
    pub fn get(&mut self, category: &[u8]) -> &Request {
        self.requests.resize(Self::PLACES, None);
        let hash = self.hasher.hash_one(category);
        let place = &mut self.requests[hash as usize % Self::PLACES];
        place.take_if(|(known, _)| *known != hash);
        &place.get_or_insert_with(|| (hash, Request::of(category))).1
    }
}
