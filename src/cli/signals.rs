//! Ctrl-C, and the other signals that end a command.

use std::{
    cell::Cell,
    io,
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicUsize, Ordering},
    },
};

use signal_hook::{SigId, consts, flag, low_level};

const ENDING: &[i32] = &[
    consts::SIGINT,
    consts::SIGTERM,
    #[cfg(unix)]
    consts::SIGHUP,
];

#[derive(Default)]
pub struct Signals {
    /// The handler that ends the command at a second Ctrl-C.
    second_interrupt: Cell<Option<SigId>>,
}

impl Signals {
    /// From now on, a first Ctrl-C sets `stop`, and a second ends the command.
    pub fn stop_on_interrupt(&self, stop: Arc<AtomicBool>) -> io::Result<()> {
        self.second_interrupt.set(Some(flag::register_conditional_shutdown(consts::SIGINT, 130, stop.clone())?));
        flag::register(consts::SIGINT, stop).map(drop)
    }

    /// Runs `work` to its end. A signal that arrives meanwhile ends the command afterwards.
    pub fn deferred(&self, work: impl FnOnce() -> io::Result<()>) -> io::Result<()> {
        let (caught, is_done) = (Arc::new(AtomicUsize::new(0)), Arc::new(AtomicBool::new(false)));
        for &signal in ENDING {
            flag::register_conditional_default(signal, is_done.clone())?;
            flag::register_usize(signal, caught.clone(), signal as usize)?;
        }
        self.second_interrupt.take().map(low_level::unregister);
        let outcome = work();
        is_done.store(true, Ordering::SeqCst);
        match caught.load(Ordering::SeqCst) {
            0 => outcome,
            signal => low_level::emulate_default_handler(signal as i32),
        }
    }
}
