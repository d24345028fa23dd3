//! The processes of an agent: telling whether this is one of them, and ending them all.

use std::{
    collections::BTreeSet,
    ffi::OsString,
    process::Stdio,
    time::{Duration, Instant},
};

use assay_model::{Error, JobId, Result};
use nix::{
    sys::signal::{self, Signal},
    unistd,
};
use sysinfo::{Pid, Process, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, System, UpdateKind};
use tokio::process::{Child, Command};

use super::DISPATCH_VARIABLE;

/// Time for an agent to stop by itself, and for its `assay run` to save what it has.
const GRACE: Duration = Duration::from_secs(3);
const POLL: Duration = Duration::from_millis(25);

/// An agent's first process, which leads its process group. IDs are reused, so its start is kept too.
#[derive(Clone, Copy)]
pub struct Leader {
    pub dispatch: JobId,
    pub id: u32,
    pub started_at: u64,
}

/// The dispatch whose leader is this process, an ancestor of it, or the leader of a group that one of them is in.
pub fn own_dispatch(leaders: &[Leader]) -> Result<Option<JobId>> {
    if leaders.is_empty() {
        return Ok(None);
    }
    let system = processes(ProcessRefreshKind::nothing())?;
    let mut living = leaders.iter().filter(|leader| leader.is_in(&system));
    let own = Pid::from_u32(std::process::id());
    let found = living.find(|leader| lineage(&system, own).any(|process| leader.leads(process)));
    Ok(found.map(|leader| leader.dispatch))
}

impl Leader {
    pub fn of(dispatch: JobId, id: u32) -> Result<Self> {
        let system = processes(ProcessRefreshKind::nothing())?;
        Ok(Self {
            dispatch,
            id,
            started_at: system.process(Pid::from_u32(id)).map_or(0, Process::start_time),
        })
    }

    /// Starts a process that ends the agent's group if Assay dies, which it learns from the end of its input.
    pub fn watchdog(self) -> Result<Child> {
        const SCRIPT: &str = r#"read -r _; kill -s TERM -- "-$1"; n=0
            while [ $((n += 1)) -le 15 ] && kill -s 0 -- "-$1"; do sleep 1; done
            [ $n -gt 15 ] && kill -s KILL -- "-$1""#;
        let mut command = Command::new("/bin/sh");
        command.args(["-c", SCRIPT, "assay-watchdog", &self.id.to_string()]).process_group(0);
        command
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .map_err(Error::internal)
    }

    /// Asks every process of the agent to stop, and kills those that do not.
    pub fn end(self) -> Result<()> {
        let mut members = self.members(true, &BTreeSet::new())?;
        send(&members, Signal::SIGTERM);
        let deadline = Instant::now() + GRACE;
        while !members.is_empty() && Instant::now() < deadline {
            std::thread::sleep(POLL);
            members = self.members(true, &members)?;
        }
        self.kill(true, members)
    }

    /// For an agent whose dispatcher has died. That may have been on another machine, or before a restart.
    pub fn kill_if_here(self) -> Result<()> {
        let owns_group = self.is_in(&processes(ProcessRefreshKind::nothing())?);
        self.kill(owns_group, self.members(owns_group, &BTreeSet::new())?)
    }

    /// A process may start another just before it dies, so this looks again.
    fn kill(self, owns_group: bool, mut members: BTreeSet<Pid>) -> Result<()> {
        let deadline = Instant::now() + GRACE;
        while !members.is_empty() && Instant::now() < deadline {
            if let Some(group) = native(Pid::from_u32(self.id)).filter(|_| owns_group) {
                let _ = signal::killpg(group, Signal::SIGKILL);
            }
            send(&members, Signal::SIGKILL);
            std::thread::sleep(POLL);
            members = self.members(owns_group, &members)?;
        }
        Ok(())
    }

    /// Agents run their tools in groups of their own, so the group is not all: there are also the processes
    /// that carry the dispatch's variable, those `known` from before they were orphaned, and all their descendants.
    fn members(self, owns_group: bool, known: &BTreeSet<Pid>) -> Result<BTreeSet<Pid>> {
        let system = processes(ProcessRefreshKind::nothing().with_environ(UpdateKind::Always))?;
        let mark = OsString::from(format!("{DISPATCH_VARIABLE}={}", self.dispatch));
        let is_root = |process: &Process| {
            (owns_group && self.leads(process))
                || known.contains(&process.pid())
                || process.environ().contains(&mark)
        };
        let living = system.processes().values().filter(|process| process.status() != ProcessStatus::Zombie);
        let others = living.map(Process::pid).filter(|pid| pid.as_u32() != std::process::id());
        Ok(others.filter(|&pid| lineage(&system, pid).any(is_root)).collect())
    }

    fn is_in(self, system: &System) -> bool {
        // The start is worked out from the time of boot, which moves when the clock is adjusted.
        system
            .process(Pid::from_u32(self.id))
            .is_some_and(|process| process.start_time().abs_diff(self.started_at) <= 2)
    }

    fn leads(self, process: &Process) -> bool {
        let group = native(process.pid()).and_then(|pid| unistd::getpgid(Some(pid)).ok());
        process.pid().as_u32() == self.id || (group.is_some() && group == native(Pid::from_u32(self.id)))
    }
}

fn processes(details: ProcessRefreshKind) -> Result<System> {
    let mut system = System::new().map_err(Error::internal)?;
    system.refresh_processes_specifics(ProcessesToUpdate::All, true, details.without_tasks());
    Ok(system)
}

/// A process, then its ancestors.
fn lineage(system: &System, pid: Pid) -> impl Iterator<Item = &Process> {
    let ancestors = std::iter::successors(system.process(pid), |process| system.process(process.parent()?));
    ancestors.take(system.processes().len())
}

fn send(members: &BTreeSet<Pid>, signal: Signal) {
    for pid in members.iter().copied().filter_map(native) {
        // It may have just ended.
        let _ = signal::kill(pid, signal);
    }
}

fn native(pid: Pid) -> Option<unistd::Pid> {
    pid.as_u32().try_into().ok().filter(|&raw| raw > 0).map(unistd::Pid::from_raw)
}
