// Operations that change a table, each in one transaction.

package main

import (
	"cmp"
	"context"
	"fmt"

	"github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/table"
)

const (
	caseSensitive     = true
	allowIncompatible = false
)

var columnTypes = map[string]iceberg.Type{
	"double": iceberg.PrimitiveTypes.Float64,
	"long":   iceberg.PrimitiveTypes.Int64,
}

func commit(ctx context.Context, target *table.Table, r request) (*table.Table, error) {
	tx := target.NewTransactionOnBranch(cmp.Or(r.Branch, table.MainBranch))
	if err := stage(ctx, tx, target.Schema(), r); err != nil {
		return nil, err
	}
	return tx.Commit(ctx)
}

func stage(ctx context.Context, tx *table.Transaction, schema *iceberg.Schema, r request) error {
	column := []string{r.Column}
	columns := tx.UpdateSchema(caseSensitive, allowIncompatible)
	switch r.Operation {
	case "append":
		return appendRows(ctx, tx, schema, r.Rows)
	case "delete_where":
		return tx.Delete(ctx, iceberg.EqualTo(iceberg.Reference(r.Column), r.Value), nil)
	case "add_column":
		return columns.AddColumn(column, columnTypes[r.Type], "", false, nil).Commit()
	case "rename_column":
		return columns.RenameColumn(column, r.To).Commit()
	case "widen_column":
		wider := iceberg.Optional[iceberg.Type]{Val: columnTypes[r.Type], Valid: true}
		return columns.UpdateColumn(column, table.ColumnUpdate{FieldType: wider}).Commit()
	case "partition_by":
		return tx.UpdateSpec(caseSensitive).AddIdentity(r.Column).Commit()
	case "sort_descending":
		return sortDescending(tx, schema, r.Column)
	case "set_properties":
		return tx.SetProperties(r.Properties)
	case "upgrade_format":
		return tx.UpgradeFormatVersion(r.Version)
	case "expire_snapshots":
		return tx.ExpireSnapshots(table.WithRetainLast(1), table.WithOlderThan(0))
	}
	return fmt.Errorf("there is no operation %q", r.Operation)
}

func sortDescending(tx *table.Transaction, schema *iceberg.Schema, column string) error {
	field, found := schema.FindFieldByName(column)
	if !found {
		return fmt.Errorf("there is no column %q", column)
	}
	order, err := table.NewSortOrder(table.InitialSortOrderID, []table.SortField{{
		SourceIDs: []int{field.ID},
		Transform: iceberg.IdentityTransform{},
		Direction: table.SortDESC,
		NullOrder: table.NullsLast,
	}})
	if err != nil {
		return err
	}
	return tx.ReplaceSortOrder(order)
}
