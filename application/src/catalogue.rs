//! Every tool, in the order in which clients see them.

use crate::{
    Definition,
    failure::Language,
    freight::{FreightSettings, FreightTool, tools as freight},
    plant::{PlantTool, tools as plant},
};

pub struct Catalogue {
    pub(crate) plant: Vec<PlantTool>,
    pub(crate) freight: Vec<FreightTool>,
}

#[derive(Clone, Copy)]
pub(crate) enum Entry<'a> {
    Plant(&'a PlantTool),
    Freight(&'a FreightTool),
}

impl Catalogue {
    pub fn new(settings: &FreightSettings) -> Self {
        let plant = vec![
            plant::project_list(),
            plant::search_ai_systems(),
            plant::search_ai_rcmd_operations(),
            plant::get_ai_online_v2(),
            plant::set_multi_values(),
        ];
        let freight = [
            freight::query_order(),
            freight::query_order_exact(),
            freight::query_track(),
            freight::query_customs_declaration_files(),
            freight::query_outbound_list(),
            freight::query_outbound_detail(),
            freight::list_outbound_filter_options(),
            freight::list_order_filter_options(),
            freight::list_pending_outbound_export_filter_options(),
            freight::export_pending_outbound_orders(),
            freight::export_out_of_province_port_data(&settings.port_file_types),
        ];
        Self {
            plant,
            freight: freight.into_iter().map(|tool| tool.fitted_to(settings)).collect(),
        }
    }

    pub fn definitions(&self) -> impl Iterator<Item = &Definition> {
        self.entries().map(Entry::definition)
    }

    pub fn freight_tools(&self) -> &[FreightTool] {
        &self.freight
    }

    pub(crate) fn find(&self, name: &str) -> Option<Entry<'_>> {
        // Model providers reject a dot, so this second name is accepted and never listed.
        let name = if name == "project.list" { "project_list" } else { name };
        self.entries().find(|entry| entry.definition().name == name)
    }

    fn entries(&self) -> impl Iterator<Item = Entry<'_>> {
        self.plant
            .iter()
            .map(Entry::Plant)
            .chain(self.freight.iter().map(Entry::Freight))
    }
}

impl<'a> Entry<'a> {
    pub(crate) fn definition(self) -> &'a Definition {
        match self {
            Self::Plant(tool) => &tool.definition,
            Self::Freight(tool) => tool.definition(),
        }
    }

    pub(crate) fn language(self) -> Language {
        match self {
            Self::Plant(_) => Language::English,
            Self::Freight(_) => Language::Chinese,
        }
    }
}
