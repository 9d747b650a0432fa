//! A project and an issue that have no word in common.

use crate::context::locate_command::{locate, ranked_paths};
use crate::support::{CommandResult, World};

pub const ISSUE: &str = "Customers get billed wrongly\n\nBuyers report unexpected fees.\n";
/// The issue is about this file.
pub const PAYMENTS_PATH: &str = "shop/ledger.py";

const PAYMENTS: &str = "\
def open_window(width):
    return Window(width, border=1)

def charge_card(card, price):
    payment = bank.withdraw_money(card, price)
    return invoice(payment)
";
const WEATHER: &str = "def forecast(city):\n    return rain_and_sunshine(city.clouds)\n";
const PICTURES: &str = "def resize(photo):\n    return photo.scale_pixels(thumbnail=True)\n";

pub fn shop(more_files: &[(&str, &str)]) -> World {
    let files = [
        (PAYMENTS_PATH, PAYMENTS),
        ("shop/sky.py", WEATHER),
        ("shop/gallery.py", PICTURES),
    ];
    World::with_files(&[&files, more_files].concat())
}

/// Commits `count` more source files, of ten definitions each.
pub fn add_modules(world: &World, count: usize) {
    for module in 0..count {
        let define = |number| format!("def step_{module}_{number}(state):\n    return state\n");
        let source: String = (0..10).map(define).collect();
        world.write_file(&format!("clone/steps/module_{module:02}.py"), source);
    }
    world.commit();
}

/// Locates the issue, and asserts that the right file and the right function come first.
#[track_caller]
pub fn assert_finds_payments(world: &World) -> CommandResult {
    let result = locate(world, ISSUE, &["--explain"]);
    let first_path = ranked_paths(&result).first().copied();
    assert_eq!(first_path, Some(PAYMENTS_PATH), "{}", result.stderr);
    assert_eq!(result.json["files"][0]["symbols"][0]["name"], "charge_card");
    result
}
