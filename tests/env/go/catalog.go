// Operations on namespaces and on whole tables.

package main

import (
	"context"
	"iter"
	"strings"

	"github.com/apache/iceberg-go/catalog"
	"github.com/apache/iceberg-go/catalog/rest"
	"github.com/apache/iceberg-go/table"
)

func perform(ctx context.Context, lake catalog.Catalog, r request) (any, error) {
	if r.PageSize > 0 {
		ctx = lake.(*rest.Catalog).SetPageSize(ctx, r.PageSize)
	}
	if strings.Contains(r.Operation, "view") {
		return performOnViews(ctx, lake, r)
	}
	namespace, name := identifier(r.Namespace), identifier(r.Name)
	switch r.Operation {
	case "create_namespace":
		return nil, lake.CreateNamespace(ctx, namespace, r.Properties)
	case "namespace_properties":
		return lake.LoadNamespaceProperties(ctx, namespace)
	case "update_namespace":
		return lake.UpdateNamespaceProperties(ctx, namespace, r.Removals, r.Properties)
	case "namespace_exists":
		return lake.CheckNamespaceExists(ctx, namespace)
	case "list_namespaces":
		return listNamespaces(ctx, lake)
	case "drop_namespace":
		return nil, lake.DropNamespace(ctx, namespace)
	case "create_table":
		return locationOf(lake.CreateTable(ctx, name, r.Schema, creationOptions(r)...))
	case "register_table":
		return locationOf(lake.(*rest.Catalog).RegisterTable(ctx, name, r.File))
	case "table_exists":
		return lake.CheckTableExists(ctx, name)
	case "list_tables":
		return names(lake.ListTables(ctx, namespace))
	case "rename_table":
		return locationOf(lake.RenameTable(ctx, name, identifier(r.To)))
	case "drop_table":
		return nil, lake.DropTable(ctx, name)
	case "purge_table":
		return nil, lake.(*rest.Catalog).PurgeTable(ctx, name)
	}
	loaded, err := lake.LoadTable(ctx, name)
	if err != nil {
		return nil, err
	}
	if r.Operation == "scan" {
		return scan(ctx, loaded, r.Branch)
	}
	return locationOf(commit(ctx, loaded, r))
}

func creationOptions(r request) []catalog.CreateTableOpt {
	if r.Staged {
		// The library stages a create only when there is an update to commit with it.
		return []catalog.CreateTableOpt{catalog.WithStagedUpdates(table.NewSetPropertiesUpdate(r.Properties))}
	}
	return []catalog.CreateTableOpt{catalog.WithProperties(r.Properties)}
}

func listNamespaces(ctx context.Context, lake catalog.Catalog) ([]string, error) {
	namespaces, err := lake.ListNamespaces(ctx, nil)
	dotted := []string{}
	for _, namespace := range namespaces {
		dotted = append(dotted, strings.Join(namespace, "."))
	}
	return dotted, err
}

func names(listing iter.Seq2[table.Identifier, error]) ([]string, error) {
	found := []string{}
	for name, err := range listing {
		if err != nil {
			return nil, err
		}
		found = append(found, catalog.TableNameFromIdent(name))
	}
	return found, nil
}

func locationOf[TableOrView interface{ MetadataLocation() string }](loaded TableOrView, err error) (string, error) {
	if err != nil {
		return "", err
	}
	return loaded.MetadataLocation(), nil
}
