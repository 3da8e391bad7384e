//! Facts as bytes, in two forms: a small one for those that are kept, and a quick one for those passing through.

use base::pack::pack_bytes;

use super::{Fact, FactSet, Facts, NUMBERS, State, TEXT_FACTS, TEXTS, members, set};

/// The bytes that say which facts are known and what the states are, and which numbers need all 8 bytes.
const HEADER: usize = 12;
const _: () = assert!(TEXTS + NUMBERS <= 56 && NUMBERS <= 32);

/// The only facts that the quick form has room for. As a constant, it leaves no loop to run.
pub struct Places<const N: usize, const T: usize> {
    pub numbers: [Fact; N],
    pub texts: [Fact; T],
}

impl<'a> Facts<'a> {
    /// Appends those of `facts` that are known. Most numbers have few digits, and need only their upper half.
    #[inline]
    pub fn pack(&self, facts: FactSet, out: &mut Vec<u8>) {
        let known = self.known & facts;
        if known == 0 && self.status.is_none() && self.outcome.is_none() {
            return;
        }
        let (start, mut len, mut wide) = (out.len(), HEADER, 0_u32);
        // Room for the most that there can be is quicker to make than room of a length that varies.
        out.extend_from_slice(&[0; HEADER + 8 * NUMBERS]);
        let packed = &mut out[start..];
        for at in members(known >> TEXTS) {
            let bits = self.numbers[at].to_bits();
            let is_wide = bits as u32 != 0;
            packed[len..len + 8].copy_from_slice(&(if is_wide { bits } else { bits >> 32 }).to_le_bytes());
            len += 4 << usize::from(is_wide);
            wide |= u32::from(is_wide) << at;
        }
        packed[..8].copy_from_slice(&self.header(known));
        packed[8..HEADER].copy_from_slice(&wide.to_le_bytes());
        out.truncate(start + len);
        members(known & TEXT_FACTS).for_each(|at| pack_bytes(self.texts[at].unwrap_or_default(), out));
    }

    /// Becomes the facts at the start of `bytes`, and returns what follows them.
    #[inline]
    pub fn unpack(&mut self, packed: &'a [u8]) -> &'a [u8] {
        let mut bytes = packed;
        if bytes.is_empty() {
            self.clear();
            return bytes;
        }
        self.set_header(take(&mut bytes));
        let wide = u32::from_le_bytes(take(&mut bytes));
        let mut end = HEADER;
        for at in members(self.known >> TEXTS) {
            // Either kind ends with its upper half, so both are read alike, with no branch to predict.
            let is_wide = u64::from(wide >> at & 1);
            end += 4 << is_wide;
            let bits = u64::from_le_bytes(take(&mut &packed[end - 8..end]));
            self.numbers[at] = f64::from_bits(bits & (is_wide.wrapping_neg() | u64::MAX << 32));
        }
        bytes = &packed[end..];
        members(self.known & TEXT_FACTS).for_each(|at| self.texts[at] = Some(take_bytes(&mut bytes)));
        bytes
    }

    #[inline]
    pub fn of(bytes: &'a [u8]) -> Facts<'a> {
        let mut facts = Facts::default();
        facts.unpack(bytes);
        facts
    }

    /// Whether packed facts have this one, found without unpacking them.
    #[inline]
    pub fn packed_has(mut packed: &[u8], fact: Fact) -> bool {
        u64::from_le_bytes(take(&mut packed)) >> fact as u8 & 1 == 1
    }

    /// Appends those of `facts` that are known, in the quick form.
    #[inline(always)]
    pub fn pack_in<const N: usize, const T: usize>(
        &self,
        places: &Places<N, T>,
        facts: FactSet,
        out: &mut Vec<u8>,
    ) {
        let (known, start) = (self.known & facts, out.len());
        debug_assert_eq!(known & !set(&places.numbers) & !set(&places.texts), 0);
        out.extend_from_slice(&self.header(known));
        out.extend_from_slice([[0; 8]; N].as_flattened());
        let numbers = &mut out[start + 8..][..8 * N].as_chunks_mut::<8>().0[..N];
        for (number, &fact) in numbers.iter_mut().zip(&places.numbers) {
            *number = self.numbers[fact as usize - TEXTS].to_le_bytes();
        }
        for &fact in places.texts.iter().filter(|&&fact| known >> fact as u8 & 1 == 1) {
            pack_bytes(self.texts[fact as usize].unwrap_or_default(), out);
        }
    }

    /// Becomes the facts that [`pack_in`](Facts::pack_in) wrote.
    #[inline(always)]
    pub fn unpack_from<const N: usize, const T: usize>(
        &mut self,
        places: &Places<N, T>,
        mut bytes: &'a [u8],
    ) {
        self.set_header(take(&mut bytes));
        let (numbers, mut texts) = bytes.split_at(8 * N);
        for (&number, &fact) in numbers.as_chunks().0.iter().zip(&places.numbers) {
            self.numbers[fact as usize - TEXTS] = f64::from_le_bytes(number);
        }
        for &fact in &places.texts {
            if self.has(fact) {
                self.texts[fact as usize] = Some(take_bytes(&mut texts));
            }
        }
    }

    #[inline(always)]
    fn header(&self, known: FactSet) -> [u8; 8] {
        let code = |state: Option<State>| state.map_or(0xf, |state| state as u64);
        (known | code(self.status) << 56 | code(self.outcome) << 60).to_le_bytes()
    }

    #[inline(always)]
    fn set_header(&mut self, header: [u8; 8]) {
        let state = |code: u64| State::ALL.get(code as usize & 0xf).map(|&(state, _)| state);
        let header = u64::from_le_bytes(header);
        (self.known, self.status, self.outcome) =
            (header << 8 >> 8, state(header >> 56), state(header >> 60));
    }
}

#[inline]
pub fn take<const N: usize>(bytes: &mut &[u8]) -> [u8; N] {
    let Some((&first, rest)) = bytes.split_first_chunk() else { return [0; N] };
    *bytes = rest;
    first
}

/// Reads what [`pack_bytes`] wrote.
#[inline]
pub fn take_bytes<'a>(bytes: &mut &'a [u8]) -> &'a [u8] {
    let len = u32::from_le_bytes(take(bytes));
    bytes.split_off(..len as usize).unwrap_or_default()
}
