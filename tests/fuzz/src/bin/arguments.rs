//! Input: `["tool", {arguments}]`.
#![no_main]

use std::cell::RefCell;

use opsgate_fuzz::Rig;

thread_local!(static RIG: RefCell<Rig> = Rig::new(&[]).into());

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Ok((tool, arguments)) = serde_json::from_slice::<(String, _)>(input) else {
        return;
    };
    if let Err(failure) = RIG.with_borrow_mut(|rig| rig.call(&tool, arguments, String::new())) {
        assert!(!failure.message.contains(char::is_control), "{failure:?}");
        // This would mean that a value fitted the published shape, but not the type behind it.
        assert!(
            !failure.message.contains("arguments: must be an object")
                && !failure.message.contains("（arguments）：应为对象")
        );
    }
});
