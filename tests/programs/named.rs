//! Rust names: a generic function in a module, called by a trait's method.
use std::time::Instant;

mod shapes {
    #[inline(never)]
    pub fn fill<T: Copy>(cell: &mut T, value: T) {
        for _ in 0..200_000 {
            unsafe { std::ptr::write_volatile(cell, value) }
        }
    }
}

trait Draw {
    fn draw(&mut self);
}

struct Grid(u32, u32);

impl Draw for Grid {
    #[inline(never)]
    fn draw(&mut self) {
        shapes::fill(&mut self.0, 1);
        unsafe { std::ptr::write_volatile(&mut self.1, 0) }
    }
}

fn main() {
    let start = Instant::now();
    while start.elapsed().as_millis() < 300 {
        Grid(0, 0).draw();
    }
}
