//! Whatever the file holds, each imported tool is one TOML table of the service, and nothing else.
#![no_main]

use opsgate_adapters::openapi::{Document, ImportedTool, tool_names};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let Ok(document) = Document::parse(text) else { return };
    let operations = document.operations();
    for (operation, name) in operations.iter().zip(tool_names("x", &operations, &[])) {
        operation.doubt();
        assert!(opsgate_domain::tool::is_portable_name(&name), "{name}");
        let Ok(tool) = ImportedTool::new(operation, name.clone()) else { continue };

        let settings: toml::Table = tool.to_toml("x", false).parse().unwrap();
        let mut table = &settings;
        for key in ["services", "x", "tools", &name] {
            assert_eq!(table.len(), 1);
            table = table[key].as_table().unwrap();
        }
        let known = "title description method base_path path body view read_only fields arguments";
        assert!(table.keys().all(|key| known.split(' ').any(|known| known == key)));
        assert_eq!(table.get("read_only").and_then(toml::Value::as_bool), (operation.method == "POST").then_some(false));
        assert!(table["fields"].as_array().unwrap().iter().all(|field| !field.as_str().unwrap().ends_with('*')));
    }
});
