//! Simulated back ends that speak real HTTP on loopback, so that the real adapters run.
//! All their data is made up.

pub mod freight;
pub mod plant;
pub mod warehouse;

use std::{io, net::Ipv4Addr};

use axum::Router;
use freight::DemoFreight;
use opsgate_domain::plant::{Project, ProjectZone};
use plant::DemoPlant;
use tokio::net::TcpListener;
use warehouse::DemoWarehouse;

use crate::{
    config::{Config, ConfigFile},
    error::Error,
    wiring::App,
};

pub struct Demo {
    pub plant: DemoPlant,
    pub freight: DemoFreight,
    pub warehouse: DemoWarehouse,
}

impl Demo {
    /// The back ends run for as long as the runtime does.
    pub async fn start() -> io::Result<Self> {
        Ok(Self {
            plant: DemoPlant::start().await?,
            freight: DemoFreight::start().await?,
            warehouse: DemoWarehouse::start().await?,
        })
    }

    pub(crate) async fn into_app(self, file: &ConfigFile) -> Result<App, Error> {
        let folder = tempfile::Builder::new().prefix("opsgate-demo-").tempdir()?;
        let config = Config::for_demo(file, &self.settings(), folder.path().to_owned())?;
        let app = App::for_demo(config, folder)?;
        for site in &plant::SITES {
            let base_url = self.plant.base_url(site.key).parse().map_err(io::Error::other)?;
            let (key, name) = (site.key.to_owned(), site.name.to_owned());
            let project = Project {
                key,
                name,
                base_url,
                username: plant::USERNAME.to_owned(),
                password: site.password.into(),
                time_zone: ProjectZone::NotStated,
            };
            app.projects().save(&project).await?;
        }
        Ok(app)
    }

    fn settings(&self) -> String {
        let (plant_url, freight_url, token) = (
            self.plant.base_url("demo"),
            &self.freight.base_url,
            freight::OPERATOR.token,
        );
        format!(
            r#"
            sign_in.enabled = true

            [roles]
            engineer = {{ projects = "*", write = "demo", services = "*" }}
            supervisor = {{ approve = "demo", operator = true }}

            [plant.writes.demo]
            base_url = "{plant_url}"
            review = "DEMO-ONLY"
            confirm = "gateway"
            points = [
              {{ id = "CH*.CHWS.SP", min = 5, max = 12 }},
              {{ id = "AHU1.MODE", values = ["0", "1"] }},
              {{ id = "*.AI.MODE", values = ["0", "1"] }},
            ]

            [freight]
            base_url = "{freight_url}"
            token = "{token}"
            "#
        ) + &self.warehouse.settings()
    }
}

/// Serves on a free loopback port, whose base URL the router learns and the caller gets.
async fn serve(router: impl FnOnce(&str) -> Router) -> io::Result<String> {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
    let base_url = format!("http://{}", listener.local_addr()?);
    tokio::spawn(axum::serve(listener, router(&base_url)).into_future());
    Ok(base_url)
}

/// The items of one page, counted from 1.
fn page_of<T>(items: Vec<T>, page: usize, size: usize) -> Vec<T> {
    items
        .into_iter()
        .skip(page.saturating_sub(1).saturating_mul(size))
        .take(size)
        .collect()
}

/// One of `choices`, going round and round.
fn cycle<T: Copy + Default>(choices: &[T], index: usize) -> T {
    choices.get(index % choices.len().max(1)).copied().unwrap_or_default()
}
