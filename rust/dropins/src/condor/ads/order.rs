//! Sorts each ad's attributes by name. Names repeat from ad to ad, so each gets a rank when first seen, and
//! the sort compares no strings.

use classad::{Attribute, Field, Name, same_bytes};
use hashbrown::HashMap;

use super::AdSyntax;

/// The ranks are cleared past this many names, to bound memory on odd input.
const MAX_NAMES: usize = 4096;

pub struct Order {
    syntax: AdSyntax,
    only: Vec<Name>,
    names: Vec<Known>,
    numbers: HashMap<Box<[u8]>, usize>,
    /// The numbers of the names that are printed, in order.
    ranked: Vec<usize>,
    /// For the current ad: the number of each name, a bit for each rank that is present, and each rank's
    /// position in the ad.
    met: Vec<usize>,
    present: Vec<u64>,
    places: Vec<usize>,
}

struct Known {
    spelling: Box<[u8]>,
    /// The separator and key that are printed before this attribute's value.
    lead: Vec<u8>,
    /// `None` if it is not printed.
    rank: Option<u32>,
    /// The name that followed this one in the last ad. Trying it first usually saves a hash lookup.
    follower: usize,
}

impl Order {
    pub fn new(syntax: AdSyntax, only: &[Name]) -> Order {
        let (names, numbers, ranked, met, present, places) = Default::default();
        Order { syntax, only: only.to_vec(), names, numbers, ranked, met, present, places }
    }

    /// Calls `each` with the separator and key, and the definition, of every attribute in sorted order.
    #[inline]
    pub fn for_each<'a>(&mut self, attributes: &[Attribute<'a>], mut each: impl FnMut(&[u8], Field<'a>)) {
        self.meet(attributes);
        for (place, &number) in self.met.iter().enumerate() {
            if let Some(rank) = self.names[number].rank.map(|rank| rank as usize) {
                self.present[rank / 64] |= 1 << (rank % 64);
                self.places[rank] = place;
            }
        }
        for (word, bits) in self.present.iter_mut().enumerate() {
            let mut bits = std::mem::take(bits);
            while bits != 0 {
                let place = self.places[word * 64 + bits.trailing_zeros() as usize];
                each(&self.names[self.met[place]].lead, attributes[place].1);
                bits &= bits - 1;
            }
        }
    }

    fn meet(&mut self, attributes: &[Attribute<'_>]) {
        if self.names.len() > MAX_NAMES.max(2 * attributes.len()) {
            *self = Order::new(self.syntax, &self.only);
        }
        let (ranked_before, mut previous) = (self.ranked.len(), 0);
        self.met.clear();
        for &(spelling, _) in attributes {
            let expected = self.names.get(previous).map(|name| name.follower);
            previous = expected
                .filter(|&next| same_bytes(&self.names[next].spelling, spelling))
                .unwrap_or_else(|| {
                    let number = self.numbers.get(spelling).copied().unwrap_or_else(|| self.learn(spelling));
                    self.names[previous].follower = number;
                    number
                });
            self.met.push(previous);
        }
        if self.ranked.len() > ranked_before {
            self.rank();
        }
    }

    #[cold]
    fn learn(&mut self, spelling: &[u8]) -> usize {
        let (number, asked) = (self.names.len(), self.only.iter().find(|name| name.matches(spelling)));
        if self.only.is_empty() || asked.is_some() {
            self.ranked.push(number);
        }
        // Long form repeats the user's spelling; the others keep the ad's.
        let shown = asked.filter(|_| self.syntax == AdSyntax::Long).map_or(spelling, Name::as_bytes);
        let mut lead = self.syntax.marks().between.to_vec();
        self.syntax.write_key(shown, 1, &mut lead);
        self.names.push(Known { spelling: spelling.into(), lead, rank: None, follower: number });
        self.numbers.insert(spelling.into(), number);
        number
    }

    #[cold]
    fn rank(&mut self) {
        let lower = |number: usize| self.names[number].spelling.iter().map(u8::to_ascii_lowercase);
        self.ranked.sort_by(|&a, &b| lower(a).cmp(lower(b)));
        for (&number, rank) in self.ranked.iter().zip(0..) {
            self.names[number].rank = Some(rank);
        }
        self.places.resize(self.ranked.len(), 0);
        self.present.resize(self.ranked.len().div_ceil(64), 0);
    }
}
