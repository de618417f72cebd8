// Runs one operation of iceberg-go and prints its result, all in JSON.
//
// Usage: go-client CATALOG_PROPERTIES REQUEST
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/catalog"
	_ "github.com/apache/iceberg-go/catalog/hive"
	"github.com/apache/iceberg-go/table"
)

// request holds the arguments of every operation. Each reads the few that it needs.
type request struct {
	Operation  string
	Namespace  string
	Name, To   string
	File       string
	Properties iceberg.Properties
	Removals   []string
	PageSize   int `json:"page_size"`
	Schema     *iceberg.Schema
	Staged     bool
	Column     string
	Type       string
	Value      int64
	Version    int
	Rows       json.RawMessage
	Branch     string
	SQL        string
}

func identifier(dotted string) table.Identifier {
	return strings.Split(dotted, ".")
}

func run(ctx context.Context, arguments []string) (any, error) {
	if len(arguments) != 2 {
		return nil, errors.New("usage: go-client CATALOG_PROPERTIES REQUEST")
	}
	var properties iceberg.Properties
	if err := json.Unmarshal([]byte(arguments[0]), &properties); err != nil {
		return nil, err
	}
	var r request
	decoder := json.NewDecoder(strings.NewReader(arguments[1]))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&r); err != nil {
		return nil, err
	}
	lake, err := catalog.Load(ctx, "lake", properties)
	if err != nil {
		return nil, err
	}
	return perform(ctx, lake, r)
}

func main() {
	result, err := run(context.Background(), os.Args[1:])
	if err == nil {
		err = json.NewEncoder(os.Stdout).Encode(result)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}
