//! Each time that a job was put on hold.

use base::pack::pack_bytes;
use bumpalo::Bump;

use super::{Fact, Facts, take, take_bytes};

#[derive(Clone, Copy)]
pub struct Hold<'a> {
    pub start: Option<f64>,
    /// When the job was released or removed.
    pub end: Option<f64>,
    pub code: Option<f64>,
    pub reason: Option<&'a [u8]>,
}

impl<'a> Facts<'a> {
    /// The list is kept as a text, with NaN for a number that is not known.
    pub fn set_holds(&mut self, holds: &[Hold<'_>], bump: &'a Bump) {
        let mut packed = Vec::new();
        for hold in holds {
            packed.extend(
                [hold.start, hold.end, hold.code].iter().flat_map(|n| n.unwrap_or(f64::NAN).to_le_bytes()),
            );
            pack_bytes(hold.reason.unwrap_or_default(), &mut packed);
        }
        self.set_text(Fact::HoldList, Some(bump.alloc_slice_copy(&packed)));
    }

    pub fn holds(&self) -> impl Iterator<Item = Hold<'a>> + use<'a> {
        let mut packed = self.text(Fact::HoldList).unwrap_or_default();
        std::iter::from_fn(move || {
            packed.first()?;
            let [start, end, code] =
                [(); 3].map(|()| Some(f64::from_le_bytes(take(&mut packed))).filter(|n| !n.is_nan()));
            Some(Hold {
                start,
                end,
                code,
                reason: Some(take_bytes(&mut packed)).filter(|text| !text.is_empty()),
            })
        })
    }
}
