//! `[database]` and `[audit]`.

use opsgate_adapters::{
    plant::{Identifier, Table},
    store::{DatabaseUrl, MySqlUrl},
};
use serde::Deserialize;
use serde_with::{DisplayFromStr, serde_as};

#[serde_as]
#[derive(Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct DatabaseSection {
    #[serde_as(as = "Option<DisplayFromStr>")]
    pub(super) url: Option<DatabaseUrl>,
    table: Identifier,
    key_column: Identifier,
    value_column: Identifier,
}

#[serde_as]
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct AuditSection {
    #[serde_as(as = "Option<DisplayFromStr>")]
    pub url: Option<MySqlUrl>,
}

impl DatabaseSection {
    pub(crate) fn table(&self) -> Table {
        Table {
            name: self.table.clone(),
            key_column: self.key_column.clone(),
            value_column: self.value_column.clone(),
        }
    }
}

impl Default for DatabaseSection {
    fn default() -> Self {
        let Table {
            name,
            key_column,
            value_column,
        } = Table::default();
        Self {
            url: None,
            table: name,
            key_column,
            value_column,
        }
    }
}
