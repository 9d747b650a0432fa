//! Stands in for `linux` on other systems, where only `container` confines.

use anyhow::{Result, bail};

use super::{Backend, Job, supervisor};

pub fn usable_landlock_abi(_limit: Option<u8>) -> Result<u8> {
    bail!("only Linux has it")
}

pub fn is_refusal(_message: &str) -> bool {
    false
}

pub fn attend(backend: &Backend, job: &Job) -> Result<Option<i32>> {
    match backend {
        Backend::None => supervisor::attend_group(job),
        _ => bail!("only Linux has it"),
    }
}
