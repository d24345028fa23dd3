//! From claims to a graph without cycles.

use rustc_hash::FxHashSet;

use super::{
    super::{Unit, ordered},
    Claim, Relating, reached,
};

const REPAIRS: usize = 4;

impl Relating {
    /// Builds the graph, drops the edges whose consequences the answers deny, and builds it again.
    pub(super) fn fold(&mut self) {
        let stands = |(units, claim): &(&(Unit, Unit), &Claim)| {
            2 * claim.hands >= self.meetings[&ordered(units.0, units.1)]
        };
        let mut claims: Vec<_> =
            self.claims.iter().filter(stands).map(|(units, claim)| (*units, claim.confidence)).collect();
        claims.sort_by_key(|&(_, confidence)| std::cmp::Reverse(confidence));
        for _ in 0..REPAIRS {
            self.build(&claims);
            let descendants = self.descendants();
            let denied: FxHashSet<_> =
                self.edges().filter(|&edge| self.is_denied(edge, &descendants)).collect();
            if denied.is_empty() {
                return;
            }
            claims.retain(|(edge, _)| !denied.contains(edge));
        }
        self.build(&claims);
    }

    /// Takes the claims in their order, unless one would close a cycle.
    fn build(&mut self, claims: &[((Unit, Unit), u32)]) {
        let mut parents = vec![Vec::new(); self.index.units()];
        for &((narrower, broader), _) in claims {
            if !reached(&parents, broader).contains(&narrower) {
                parents[narrower as usize].push(broader);
            }
        }
        self.ancestors = (0..parents.len() as Unit).map(|unit| reached(&parents, unit)).collect();
        for own in &mut parents {
            let all = own.clone();
            own.retain(|&parent| !all.iter().any(|&other| self.is_under(other, parent)));
            own.sort_by_key(|&parent| std::cmp::Reverse(self.ancestors[parent as usize].len()));
        }
        self.parents = parents;
    }

    pub(super) fn edges(&self) -> impl Iterator<Item = (Unit, Unit)> {
        (0..).zip(&self.parents).flat_map(|(unit, parents)| parents.iter().map(move |&parent| (unit, parent)))
    }

    pub(super) fn descendants(&self) -> Vec<Vec<Unit>> {
        let mut descendants = vec![Vec::new(); self.parents.len()];
        for (unit, ancestors) in (0..).zip(&self.ancestors) {
            ancestors.iter().for_each(|&ancestor| descendants[ancestor as usize].push(unit));
        }
        descendants
    }

    /// The pairs that an edge implies: what is below it under its parent, and itself under its parent's parents.
    pub(super) fn consequences(
        &self,
        (narrower, broader): (Unit, Unit),
        descendants: &[Vec<Unit>],
    ) -> Vec<(Unit, Unit)> {
        let below = descendants[narrower as usize].iter().map(|&below| (below, broader));
        self.parents[broader as usize].iter().map(|&above| (narrower, above)).chain(below).collect()
    }

    fn is_denied(&self, edge: (Unit, Unit), descendants: &[Vec<Unit>]) -> bool {
        let support = |edge| {
            self.claims
                .get(&edge)
                .map_or(0.0, |claim: &Claim| claim.confidence as f32 / 1e3 / f32::from(claim.hands))
        };
        let met = self
            .consequences(edge, descendants)
            .into_iter()
            .filter(|pair| self.meetings.contains_key(&ordered(pair.0, pair.1)));
        let balance = met.map(|pair| {
            if support(pair) > 0.0 {
                1.0
            } else if self.claims.contains_key(&pair) {
                0.0
            } else {
                -1.0
            }
        });
        // A sure answer outweighs one denial, which may be a miss.
        balance.sum::<f32>() + 1.1 * support(edge).powi(2) < 0.0
    }
}
