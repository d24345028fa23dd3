//! A list in a form, whose items can be added and removed.

use leptos::prelude::*;

#[derive(Clone, Copy)]
pub struct Rows<T: 'static> {
    pub items: RwSignal<Vec<T>>,
    /// Items outlive the button or the dialog that made them.
    owner: StoredValue<Owner>,
}

impl<T: Copy + PartialEq + Send + Sync> Rows<T> {
    pub fn of(items: Vec<T>) -> Self {
        Self { items: RwSignal::new(items), owner: StoredValue::new(Owner::new()) }
    }

    pub fn make<U>(self, make: impl FnOnce() -> U) -> U {
        self.owner.get_value().with(make)
    }

    pub fn add(self, make: impl FnOnce() -> T) {
        let item = self.make(make);
        self.items.write().push(item);
    }

    pub fn replace(self, make: impl FnOnce() -> Vec<T>) {
        self.items.set(self.make(make));
    }

    pub fn remove(self, item: T) {
        self.items.write().retain(|other| *other != item);
    }
}
