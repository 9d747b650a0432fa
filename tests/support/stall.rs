//! Holds a run still in the middle of a step, so that a test can cancel, kill or pause it there.

use super::machine::wait_until;
use super::script::{Answer, add_test, fix, plan};
use super::world::World;

/// Scripts a model that plans, makes the fix, and then never answers its third request.
pub fn stall_after_edits(world: &World) {
    world.model.set_script([
        plan(&["a"]),
        Answer::Calls(vec![add_test(), fix()]),
        Answer::Never,
    ]);
}

/// Waits until a run has reached the request that [`stall_after_edits`] leaves unanswered.
pub fn wait_until_stalled(world: &World) {
    wait_until("the third request", || world.model.requests().len() == 3);
}
