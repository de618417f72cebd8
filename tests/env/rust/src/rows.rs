//! A table's rows, to and from JSON objects.

use std::sync::Arc;

use anyhow::{Context, Result};
use futures::TryStreamExt;
use iceberg::arrow::{RecordBatchPartitionSplitter, schema_to_arrow_schema};
use iceberg::spec::{DataFile, DataFileFormat};
use iceberg::table::Table;
use iceberg::writer::base_writer::data_file_writer::DataFileWriterBuilder;
use iceberg::writer::file_writer::ParquetWriterBuilder;
use iceberg::writer::file_writer::location_generator::{
    DefaultFileNameGenerator, DefaultLocationGenerator,
};
use iceberg::writer::file_writer::rolling_writer::RollingFileWriterBuilder;
use iceberg::writer::{IcebergWriter, IcebergWriterBuilder};
use parquet::file::properties::WriterProperties;
use serde_json::Value;
use uuid::Uuid;

pub async fn read(table: &Table, snapshot_id: Option<i64>) -> Result<Value> {
    let mut scan = table.scan().select_all();
    if let Some(id) = snapshot_id {
        scan = scan.snapshot_id(id);
    }
    let mut batches = scan.build()?.to_arrow().await?;
    let mut json = arrow_json::WriterBuilder::new()
        .with_explicit_nulls(true)
        .build::<_, arrow_json::writer::JsonArray>(Vec::new());
    while let Some(batch) = batches.try_next().await? {
        json.write(&batch)?;
    }
    json.finish()?;
    Ok(serde_json::from_slice(&json.into_inner())?)
}

/// Writes a Parquet file for each partition, and commits nothing.
pub async fn write(table: &Table, rows: &[Value]) -> Result<Vec<DataFile>> {
    let metadata = table.metadata();
    let (schema, spec) = (metadata.current_schema(), metadata.default_partition_spec());

    let arrow_schema = Arc::new(schema_to_arrow_schema(schema)?);
    let mut decoder = arrow_json::ReaderBuilder::new(arrow_schema).build_decoder()?;
    decoder.serialize(rows)?;
    let batch = decoder.flush()?.context("there are no rows")?;

    let partitions = if spec.is_unpartitioned() {
        vec![(None, batch)]
    } else {
        RecordBatchPartitionSplitter::try_new_with_computed_values(schema.clone(), spec.clone())?
            .split(&batch)?
            .into_iter()
            .map(|(key, batch)| (Some(key), batch))
            .collect()
    };

    let writers = DataFileWriterBuilder::new(RollingFileWriterBuilder::new_with_default_file_size(
        ParquetWriterBuilder::new(WriterProperties::default(), schema.clone()),
        table.file_io().clone(),
        DefaultLocationGenerator::new(metadata)?,
        DefaultFileNameGenerator::new(Uuid::now_v7().to_string(), None, DataFileFormat::Parquet),
    ));
    let mut files = Vec::new();
    for (key, batch) in partitions {
        let mut writer = writers.build(key).await?;
        writer.write(batch).await?;
        files.extend(writer.close().await?);
    }
    Ok(files)
}
