//! Runs one operation of iceberg-rust and prints its result, all in JSON.
//!
//! Usage: rust-client CATALOG_PROPERTIES REQUEST

mod operation;
mod rows;

use std::sync::Arc;

use anyhow::{Result, bail};
use iceberg::CatalogBuilder;
use iceberg::io::LocalFsStorageFactory;
use iceberg_catalog_rest::RestCatalogBuilder;

use crate::operation::Operation;

#[tokio::main]
async fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().collect();
    let [_, properties, request] = arguments.as_slice() else {
        bail!("Usage: rust-client CATALOG_PROPERTIES REQUEST");
    };
    let catalog = RestCatalogBuilder::default()
        .with_storage_factory(Arc::new(LocalFsStorageFactory))
        .load("lake", serde_json::from_str(properties)?)
        .await?;
    let operation: Operation = serde_json::from_str(request)?;
    println!("{}", operation.run(&catalog).await?);
    Ok(())
}
