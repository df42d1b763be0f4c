//! A warehouse system that was not written for the gateway. Its tool is declared in the demo's settings.

use std::io;

use axum::{
    Json, Router,
    extract::Path,
    http::{HeaderMap, StatusCode},
    routing::get,
};
use serde_json::{Value, json};

pub const API_KEY: &str = "demo-warehouse-key";

/// SKU, name, and what Shenzhen and Yiwu have available.
const STOCK: [(&str, &str, u32, u32); 3] = [
    ("FAN-120", "Ceiling fan, 120 cm", 340, 0),
    ("LAMP-08", "Desk lamp", 1200, 415),
    ("DESK-02", "Standing desk", 18, 62),
];

pub struct DemoWarehouse {
    pub base_url: String,
}

impl DemoWarehouse {
    pub async fn start() -> io::Result<Self> {
        let base_url = super::serve(|_| Router::new().route("/stock/{sku}", get(stock))).await?;
        Ok(Self { base_url })
    }

    /// The costs and the managers' phone numbers are not in `fields`, so no agent sees them.
    pub fn settings(&self) -> String {
        let base_url = &self.base_url;
        format!(
            r#"
            [services.wms]
            base_url = "{base_url}"
            auth = {{ header = "X-Api-Key", secret = "{API_KEY}" }}

            [services.wms.tools.wms_stock]
            title = "Stock of a product"
            description = "How much of one product each warehouse has available."
            method = "GET"
            path = "/stock/{{sku}}"
            view = "json"
            fields = ["sku", "name", "warehouses.name", "warehouses.available"]
            arguments.sku = {{ type = "text", required = true, description = "The product's SKU, such as LAMP-08." }}
            "#
        )
    }
}

async fn stock(Path(sku): Path<String>, headers: HeaderMap) -> (StatusCode, Json<Value>) {
    if headers.get("x-api-key").is_none_or(|key| key != API_KEY) {
        return (StatusCode::UNAUTHORIZED, Json(json!({"detail": "wrong API key"})));
    }
    let Some((sku, name, shenzhen, yiwu)) = STOCK.into_iter().find(|(known, ..)| *known == sku) else {
        return (StatusCode::NOT_FOUND, Json(json!({"detail": "no such SKU"})));
    };
    let warehouse = |name, available| json!({"name": name, "available": available, "manager_phone": "000-0000"});
    let warehouses = [warehouse("Shenzhen", shenzhen), warehouse("Yiwu", yiwu)];
    let product = json!({"sku": sku, "name": name, "unit_cost": 12.5, "warehouses": warehouses});
    (StatusCode::OK, Json(product))
}
