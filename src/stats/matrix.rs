//! Small dense square matrices.

use std::ops::{Index, IndexMut};

#[derive(Clone)]
pub struct Matrix {
    size: usize,
    cells: Vec<f64>,
}

impl Matrix {
    pub fn filled(size: usize, value: f64) -> Self {
        Self { size, cells: vec![value; size * size] }
    }

    pub fn times(&self, vector: &[f64]) -> Vec<f64> {
        self.cells.chunks(self.size.max(1)).map(|row| dot(row, vector)).collect()
    }

    /// For a positive definite matrix, which needs no pivoting.
    pub fn inverse(mut self) -> Self {
        for pivot in 0..self.size {
            let scale = 1.0 / std::mem::replace(&mut self[(pivot, pivot)], 1.0);
            let row: Vec<f64> =
                self.cells[pivot * self.size..][..self.size].iter().map(|cell| cell * scale).collect();
            for (index, other) in self.cells.chunks_mut(self.size).enumerate() {
                if index == pivot {
                    other.copy_from_slice(&row);
                } else {
                    let factor = std::mem::take(&mut other[pivot]);
                    other.iter_mut().zip(&row).for_each(|(cell, by)| *cell -= factor * by);
                }
            }
        }
        self
    }
}

pub fn dot(one: &[f64], other: &[f64]) -> f64 {
    one.iter().zip(other).map(|(one, other)| one * other).sum()
}

impl Index<(usize, usize)> for Matrix {
    type Output = f64;

    fn index(&self, (row, column): (usize, usize)) -> &f64 {
        &self.cells[row * self.size + column]
    }
}

impl IndexMut<(usize, usize)> for Matrix {
    fn index_mut(&mut self, (row, column): (usize, usize)) -> &mut f64 {
        &mut self.cells[row * self.size + column]
    }
}
