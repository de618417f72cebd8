//! What a test may ask for, and the library calls that do it.

use std::collections::HashMap;

use anyhow::Result;
use iceberg::spec::{FormatVersion, NullOrder, Schema, Type, UnboundPartitionSpec};
use iceberg::transaction::{AddColumn, ApplyTransactionAction, Transaction};
use iceberg::{Catalog, NamespaceIdent, TableCreation, TableIdent};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::rows;

type Properties = HashMap<String, String>;

/// A table's name, written `namespace.table`.
#[derive(Deserialize)]
#[serde(try_from = "String")]
pub struct Name(TableIdent);

impl TryFrom<String> for Name {
    type Error = iceberg::Error;

    fn try_from(dotted: String) -> iceberg::Result<Self> {
        TableIdent::from_strs(dotted.split('.')).map(Name)
    }
}

#[derive(Deserialize)]
#[serde(tag = "operation", rename_all = "snake_case", deny_unknown_fields)]
pub enum Operation {
    CreateNamespace {
        namespace: String,
        properties: Properties,
    },
    NamespaceProperties {
        namespace: String,
    },
    NamespaceExists {
        namespace: String,
    },
    ListNamespaces,
    DropNamespace {
        namespace: String,
    },
    CreateTable {
        name: Name,
        schema: Box<Schema>,
        spec: Option<UnboundPartitionSpec>,
        #[serde(default)]
        properties: Properties,
    },
    RegisterTable {
        name: Name,
        file: String,
    },
    TableExists {
        name: Name,
    },
    ListTables {
        namespace: String,
    },
    RenameTable {
        name: Name,
        to: Name,
    },
    DropTable {
        name: Name,
    },
    PurgeTable {
        name: Name,
    },
    Scan {
        name: Name,
        snapshot_id: Option<i64>,
    },
    Append {
        name: Name,
        rows: Vec<Value>,
    },
    AddColumn {
        name: Name,
        column: String,
        r#type: Type,
    },
    DropColumn {
        name: Name,
        column: String,
    },
    SortDescending {
        name: Name,
        column: String,
    },
    SetProperties {
        name: Name,
        properties: Properties,
    },
    UpgradeFormat {
        name: Name,
        version: FormatVersion,
    },
    ExpireSnapshot {
        name: Name,
        snapshot_id: i64,
    },
}

impl Operation {
    pub async fn run(self, catalog: &dyn Catalog) -> Result<Value> {
        Ok(match self {
            Self::CreateNamespace {
                namespace,
                properties,
            } => {
                let namespace = NamespaceIdent::new(namespace);
                json!(
                    catalog
                        .create_namespace(&namespace, properties)
                        .await?
                        .properties()
                )
            }
            Self::NamespaceProperties { namespace } => {
                let namespace = NamespaceIdent::new(namespace);
                json!(catalog.get_namespace(&namespace).await?.properties())
            }
            Self::NamespaceExists { namespace } => {
                let namespace = NamespaceIdent::new(namespace);
                json!(catalog.namespace_exists(&namespace).await?)
            }
            Self::ListNamespaces => {
                let namespaces = catalog.list_namespaces(None).await?;
                namespaces.iter().map(ToString::to_string).collect()
            }
            Self::DropNamespace { namespace } => {
                let namespace = NamespaceIdent::new(namespace);
                json!(catalog.drop_namespace(&namespace).await?)
            }
            Self::CreateTable {
                name: Name(name),
                schema,
                spec,
                properties,
            } => {
                let creation = TableCreation::builder()
                    .name(name.name)
                    .schema(*schema)
                    .partition_spec_opt(spec)
                    .properties(properties)
                    .build();
                let table = catalog.create_table(&name.namespace, creation).await?;
                json!(table.metadata_location())
            }
            Self::RegisterTable { name, file } => {
                let table = catalog.register_table(&name.0, file).await?;
                json!(table.metadata_location())
            }
            Self::TableExists { name } => json!(catalog.table_exists(&name.0).await?),
            Self::ListTables { namespace } => {
                let tables = catalog.list_tables(&NamespaceIdent::new(namespace)).await?;
                tables.iter().map(TableIdent::name).collect()
            }
            Self::RenameTable { name, to } => json!(catalog.rename_table(&name.0, &to.0).await?),
            Self::DropTable { name } => json!(catalog.drop_table(&name.0).await?),
            Self::PurgeTable { name } => json!(catalog.purge_table(&name.0).await?),
            Self::Scan { name, snapshot_id } => {
                rows::read(&catalog.load_table(&name.0).await?, snapshot_id).await?
            }
            Self::Append { name, rows } => {
                let files = rows::write(&catalog.load_table(&name.0).await?, &rows).await?;
                commit(catalog, name, |tx| tx.fast_append().add_data_files(files)).await?
            }
            Self::AddColumn {
                name,
                column,
                r#type,
            } => {
                let column = AddColumn::optional(column, r#type);
                commit(catalog, name, |tx| tx.update_schema().add_column(column)).await?
            }
            Self::DropColumn { name, column } => {
                commit(catalog, name, |tx| tx.update_schema().delete_column(column)).await?
            }
            Self::SortDescending { name, column } => {
                let sort =
                    |tx: &Transaction| tx.replace_sort_order().desc(&column, NullOrder::Last);
                commit(catalog, name, sort).await?
            }
            Self::SetProperties { name, properties } => {
                let set_all = |tx: &Transaction| {
                    let mut update = tx.update_table_properties();
                    for (key, value) in properties {
                        update = update.set(key, value);
                    }
                    update
                };
                commit(catalog, name, set_all).await?
            }
            Self::UpgradeFormat { name, version } => {
                let upgrade =
                    |tx: &Transaction| tx.upgrade_table_version().set_format_version(version);
                commit(catalog, name, upgrade).await?
            }
            Self::ExpireSnapshot { name, snapshot_id } => {
                let expire =
                    |tx: &Transaction| tx.expire_snapshots().expire_snapshot_ids([snapshot_id]);
                commit(catalog, name, expire).await?
            }
        })
    }
}

/// Commits one action, and returns the table's new metadata location.
async fn commit<Action: ApplyTransactionAction>(
    catalog: &dyn Catalog,
    name: Name,
    action: impl FnOnce(&Transaction) -> Action,
) -> Result<Value> {
    let transaction = Transaction::new(&catalog.load_table(&name.0).await?);
    let table = action(&transaction)
        .apply(transaction)?
        .commit(catalog)
        .await?;
    Ok(json!(table.metadata_location()))
}
