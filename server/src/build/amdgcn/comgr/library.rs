//! The calls into `libamd_comgr`. Nothing is released, as the process ends after one compile.

use std::ffi::{CString, c_char, c_int};
use std::path::PathBuf;
use std::ptr::null_mut;

use libloading::Library;
use serde::{Deserialize, Serialize};

/// The library's objects are all 64-bit handles.
type Handle = u64;

const SOURCE: c_int = 1;
const LOG: c_int = 5;

#[derive(Serialize, Deserialize)]
pub(super) struct Task {
    pub library: PathBuf,
    pub isa: String,
    pub opencl_version: String,
    /// Whether the built-ins come from the library's precompiled header.
    pub uses_own_header: bool,
    pub source: String,
    pub source_options: Vec<String>,
    pub code_options: Vec<String>,
}

/// The numbers of the actions, which changed with version 3.
struct Actions {
    add_precompiled_headers: c_int,
    compile_with_libraries: c_int,
    link: c_int,
    make_assembly: c_int,
}

/// Calls `amd_comgr_NAME`, and gives its status. The arguments must have the types of its header.
macro_rules! call {
    ($library:expr, $name:literal $(, $argument:expr => $type:ty)*) => {
        // SAFETY: each use states the function's signature, and its pointers outlive the call.
        unsafe {
            let name = concat!("amd_comgr_", $name);
            let function = $library.get::<unsafe extern "C" fn($($type),*) -> c_int>(name.as_bytes());
            function.map_err(|_| format!("the library has no {name}, so it is not comgr"))?($($argument),*)
        }
    };
}

/// Gives the assembly text, unless the program has errors, and the log.
pub(super) fn compile(task: &Task) -> Result<(Option<String>, String), String> {
    // SAFETY: the user or their ROCm installation chose the library, and this process is its own.
    let library = unsafe { Library::new(&task.library) }.map_err(|error| error.to_string())?;
    let comgr = Comgr(library);
    let actions = comgr.actions()?;
    let (mut set, mut log) = (comgr.set_of_source(&task.source)?, String::new());
    let steps = [
        (actions.add_precompiled_headers, &task.source_options[..]),
        (actions.compile_with_libraries, &task.source_options),
        (actions.link, &[]),
        (actions.make_assembly, &task.code_options),
    ];
    for (action, options) in steps.into_iter().skip(usize::from(!task.uses_own_header)) {
        let (info, result) = (comgr.action_info(task, options)?, comgr.new_set()?);
        let status = call!(comgr.0, "do_action", action => c_int, info => Handle, set => Handle, result => Handle);
        log += &comgr.text_in(result, LOG)?.unwrap_or_default();
        if status != 0 {
            return Ok((None, log));
        }
        set = result;
    }
    Ok((comgr.text_in(set, SOURCE)?, log))
}

struct Comgr(Library);

impl Comgr {
    fn actions(&self) -> Result<Actions, String> {
        let (mut major, mut minor) = (0, 0);
        call!(self.0, "get_version", &mut major => *mut usize, &mut minor => *mut usize);
        let (compile_with_libraries, link, make_assembly) =
            if major >= 3 { (12, 3, 5) } else { (15, 4, 7) };
        Ok(Actions {
            add_precompiled_headers: 1,
            compile_with_libraries,
            link,
            make_assembly,
        })
    }

    fn new_set(&self) -> Result<Handle, String> {
        let mut set = 0;
        call!(self.0, "create_data_set", &mut set => *mut Handle);
        Ok(set)
    }

    fn set_of_source(&self, source: &str) -> Result<Handle, String> {
        let (set, mut data) = (self.new_set()?, 0);
        call!(self.0, "create_data", SOURCE => c_int, &mut data => *mut Handle);
        call!(self.0, "set_data", data => Handle, source.len() => usize, source.as_ptr() => *const u8);
        call!(self.0, "set_data_name", data => Handle, c"source.cl".as_ptr() => *const c_char);
        call!(self.0, "data_set_add", set => Handle, data => Handle);
        Ok(set)
    }

    fn action_info(&self, task: &Task, options: &[String]) -> Result<Handle, String> {
        let text = |text: &String| CString::new(&**text).map_err(|error| error.to_string());
        let (isa, mut info) = (text(&task.isa)?, 0);
        let options = options.iter().map(text).collect::<Result<Vec<_>, _>>()?;
        let pointers = Vec::from_iter(options.iter().map(|option| option.as_ptr()));
        let language = if task.opencl_version.starts_with("1.") {
            1
        } else {
            2
        };
        call!(self.0, "create_action_info", &mut info => *mut Handle);
        call!(self.0, "action_info_set_language", info => Handle, language => c_int);
        call!(self.0, "action_info_set_logging", info => Handle, true => bool);
        call!(self.0, "action_info_set_option_list", info => Handle, pointers.as_ptr() => *const *const c_char, pointers.len() => usize);
        match call!(self.0, "action_info_set_isa_name", info => Handle, isa.as_ptr() => *const c_char)
        {
            0 => Ok(info),
            _ => Err(format!(
                "comgr does not know the GPU of `{}`; use a newer ROCm, or the setting `compiler=clang`",
                task.isa
            )),
        }
    }

    /// The first object of a kind in a set.
    fn text_in(&self, set: Handle, kind: c_int) -> Result<Option<String>, String> {
        let (mut data, mut size) = (0, 0);
        if call!(self.0, "action_data_get_data", set => Handle, kind => c_int, 0 => usize, &mut data => *mut Handle)
            != 0
        {
            return Ok(None);
        }
        call!(self.0, "get_data", data => Handle, &mut size => *mut usize, null_mut() => *mut u8);
        let mut bytes = vec![0; size];
        call!(self.0, "get_data", data => Handle, &mut size => *mut usize, bytes.as_mut_ptr() => *mut u8);
        Ok(Some(String::from_utf8_lossy(&bytes).into_owned()))
    }
}
