// A table's rows, to and from JSON objects.

package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/table"
)

func scan(ctx context.Context, source *table.Table, branch string) ([]json.RawMessage, error) {
	onBranch, err := source.Scan().UseRef(cmp.Or(branch, table.MainBranch))
	if err != nil {
		return nil, err
	}
	_, batches, err := onBranch.ToArrowRecords(ctx)
	if err != nil {
		return nil, err
	}
	rows := []json.RawMessage{}
	for batch, err := range batches {
		if err != nil {
			return nil, err
		}
		var lines bytes.Buffer
		if err := array.RecordToJSON(batch, &lines); err != nil {
			return nil, err
		}
		for line := range bytes.Lines(lines.Bytes()) {
			rows = append(rows, line)
		}
	}
	return rows, nil
}

func appendRows(ctx context.Context, tx *table.Transaction, schema *iceberg.Schema, rows json.RawMessage) error {
	arrowSchema, err := table.SchemaToArrowSchemaWithOptions(schema, table.ArrowSchemaOptions{})
	if err != nil {
		return err
	}
	batch, _, err := array.RecordFromJSON(memory.DefaultAllocator, arrowSchema, bytes.NewReader(rows))
	if err != nil {
		return err
	}
	reader, err := array.NewRecordReader(arrowSchema, []arrow.RecordBatch{batch})
	if err != nil {
		return err
	}
	return tx.Append(ctx, reader, nil)
}
